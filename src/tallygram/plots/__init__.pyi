from .canvas import save as save
from .corpus import coverage as coverage
from .corpus import line_lengths as line_lengths
from .corpus import overview as overview
from .corpus import top_ngrams as top_ngrams
from .corpus import word_lengths as word_lengths
from .corpus import zipf as zipf
