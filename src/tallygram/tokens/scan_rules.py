"""Token settings in the form that the scanner takes."""

from tallygram.tokens import scanner
from tallygram.tokens.languages import DOTTED_ORDINALS, abbreviations
from tallygram.tokens.settings import TokenSettings


def scan_rules(settings: TokenSettings) -> scanner.Rules:
    """The character classes, the abbreviations and the switches."""
    switches = {
        scanner.PUNCTUATION: settings.punctuation or settings.pattern is not None,
        scanner.LETTERS_ONLY: settings.letters_only,
        scanner.ORDINALS: settings.primary_language in DOTTED_ORDINALS,
    }
    return scanner.character_classes(), abbreviations(), sum(rule for rule, is_on in switches.items() if is_on)
