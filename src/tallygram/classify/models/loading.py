"""Opening a saved model of any kind."""

from tallygram.core.container import kind_of
from tallygram.core.files import PathLike
from tallygram.labelling.model import LabelModel


def load_model(path: PathLike) -> LabelModel:
    """Open what `lang train` or `classify train` saved. Only the code for that kind is imported."""
    match kind_of(path):
        case None:
            from tallygram.classify.models.vote import VoteModel

            return VoteModel.load(path)
        case "cross-entropy model":
            from tallygram.classify.models.cross_entropy import CrossEntropyModel

            return CrossEntropyModel.load(path)
        case "language identifier":
            from tallygram.langid.identifier import LanguageIdentifier

            return LanguageIdentifier.load(path)
    from tallygram.classify.models.classifier import Classifier

    return Classifier.load(path)
