"""The model behind the report's sample predictions and the app's typing box."""

from tallygram.lm.model import LanguageModel
from tallygram.tokens.tokens import Tokens


def next_word_model(tokens: Tokens) -> LanguageModel:
    """People type whole words and function words, whatever the analyses leave out."""
    if tokens.original is None:
        return LanguageModel.train(tokens)
    return LanguageModel.train(tokens, stopwords=None, stem=False)
