"""The model behind the report's sample predictions and the app's typing box."""

from tallygram.lm.model import DEFAULT_ORDER, LanguageModel
from tallygram.tokens.tokens import Tokens


def next_word_model(tokens: Tokens, order: int = DEFAULT_ORDER) -> LanguageModel:
    """People type whole words and function words, whatever the analyses leave out."""
    if tokens.original is None:
        return LanguageModel.train(tokens, order)
    return LanguageModel.train(tokens, order, stopwords=None, stem=False)
