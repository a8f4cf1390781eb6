"""Errors for people who have a page before them, and no command line."""

import re

_LANGUAGE_ADVICE = re.compile(
    r"(: give its|, or give the prompt's) language with --language.*"
)
_REWORDINGS = {
    r"no such file: \(none is named\)": "no recording is named",
    # A report is passed on, so it must not show the folders of its maker.
    r"no such file: (?:[^;]*[/\\])?([^;]*)": r"the file \1 was not found",
    r"cannot read .*: damaged, or not audio": (
        "the file is damaged, or is not a recording"
    ),
    r"cannot read .*: ": "the recording cannot be used: ",
    r"duplicate id (.*?), also in [^;]*(row \d+)": r"the id \1 is also in \2",
    r", or give its pronunciation": "",
    # Any other advice that names a flag.
    r"[.,:] [^.:]* --[a-z].*": "",
    r"\bprompt\b": "text",
}


def plain_message(message: str, language_advice: str = "") -> str:
    """Reword a message, with the page's own way to name another language.

    Example
    -------
    >>> plain_message("no such file: /home/me/takes/03.mp3")
    'the file 03.mp3 was not found'
    """
    message, is_about_language = _LANGUAGE_ADVICE.subn("", message)
    for pattern, wording in _REWORDINGS.items():
        message = re.sub(pattern, wording, message)
    if is_about_language and language_advice:
        return f"{message}. {language_advice}"
    return message
