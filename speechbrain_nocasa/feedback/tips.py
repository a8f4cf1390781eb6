"""How to make the English sounds that learners confuse."""

from ..text.english.arpabet import is_vowel
from ..text.english.confusions import NEIGHBOURS

_TIPS = {
    "TH": "Put the tip of your tongue between your teeth, and blow.",
    "DH": "Put the tip of your tongue between your teeth, and hum.",
    "R": "Pull your tongue back. Do not let its tip touch anything.",
    "L": "Press the tip of your tongue just behind your top teeth.",
    "V": "Rest your top teeth on your bottom lip, and hum.",
    "F": "Rest your top teeth on your bottom lip, and blow.",
    "W": "Make your lips round, and keep your teeth off them.",
    "S": "Smile a little, and hiss like a snake.",
    "Z": "Buzz like a bee. You should feel it in your throat.",
    "SH": "Push your lips out and blow, as if you were asking for quiet.",
    "ZH": "Say 'sh', and hum at the same time.",
    "CH": "Start with a 't', then let it burst out like a sneeze.",
    "JH": "Start with a 'd', as you do in jump.",
    "Y": "Start with a quick 'ee', and slide into the next sound.",
    "HH": "Breathe out, as if you were misting a window.",
    "P": "Close your lips, then open them with a puff of air.",
    "B": "Close your lips, and hum as you open them.",
    "T": "Tap your tongue behind your top teeth, with a puff of air.",
    "D": "Tap your tongue behind your top teeth, and hum as you do.",
    "K": "Lift the back of your tongue, then let out a puff of air.",
    "G": "Lift the back of your tongue, and hum as you let go.",
    "M": "Close your lips, and hum.",
    "N": "Hold your tongue behind your top teeth, and hum through your nose.",
    "NG": "Lift the back of your tongue, and hum through your nose.",
    "IY": "Smile wide, and make it long, as in see.",
    "IH": "Keep it short, with your mouth relaxed, as in sit.",
    "EH": "Open your mouth only half way, and keep it short, as in red.",
    "AE": "Open your mouth wide, and spread your lips, as in cat.",
    "AH": "Relax your mouth, and keep it short, as in cup.",
    "AA": "Open wide, as you do for the doctor.",
    "AO": "Drop your jaw, and round your lips a little, as in saw.",
    "UH": "Keep it short, with your lips loose, as in book.",
    "UW": "Push your lips into a small circle, and make it long, as in moon.",
    "ER": "Keep your lips flat, and hold your tongue in the middle.",
    "EY": "Start with the 'e' in red, and slide to 'ee'.",
    "AY": "Start with your mouth wide open, and slide to 'ee'.",
    "OW": "Start with 'o', and close your lips to a small circle.",
    "AW": "Start with your mouth wide open, and slide to 'oo'.",
    "OY": "Start with round lips, and slide to 'ee'.",
}
SAY_SLOWLY = "Say it slowly, one sound at a time."


def sound_tip(phone: str, heard: str | None, is_last: bool = False) -> str:
    """Return how to say a phone that was `heard` as another, or left out.

    Example
    -------
    >>> sound_tip("V", "W")
    'Rest your top teeth on your bottom lip, and hum.'
    """
    if heard is None:
        return "Say the word right to its end." if is_last else SAY_SLOWLY
    # Any other swap is a misreading, which no tongue position mends.
    is_confusion = heard in NEIGHBOURS[phone] or (
        is_vowel(phone) and is_vowel(heard)
    )
    return _TIPS[phone] if is_confusion else SAY_SLOWLY
