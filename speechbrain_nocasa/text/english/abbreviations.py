"""What English abbreviations stand for."""

import re
from collections.abc import Iterator

from ..words import TypedWord
from .tables import readings_table

_ANYWHERE = readings_table("""
    approx=approximately/approximate assn=association asst=assistant
    attn=attention ave=avenue avg=average bldg=building blvd=boulevard
    bros=brothers capt=captain cf=compare cmdr=commander corp=corporation
    cpl=corporal ctr=center dept=department dr=doctor/drive eg=for_example
    esp=especially esq=esquire etc=et_cetera/and_so_on
    govt=government hwy=highway ie=that_is inc=incorporated incl=including
    intl=international jnr=junior jr=junior ln=lane lt=lieutenant ltd=limited
    mgr=manager misc=miscellaneous mr=mister mrs=missus mt=mount/mountain
    mtn=mountain mts=mountains natl=national pg=page pkwy=parkway pls=please
    prof=professor pvt=private qty=quantity rd=road revd=reverend sgt=sergeant
    snr=senior sr=senior/sister st=saint/street supt=superintendent
    univ=university viz=namely vs=versus xmas=christmas
    e.g=for_example i.e=that_is a.k.a=also_known_as w/o=without c/o=care_of
    n/a=not_applicable/not_available o.k=okay
""")
# These are names or initials too. They need a dot, or a name beside them.
_MARKED = readings_table("""
    adj=adjective adm=admiral adv=adverb assoc=association/associate
    co=company/county col=colonel/column cres=crescent ct=court dist=district
    div=division est=established/estimated fr=father ft=fort
    gen=general/genesis
    gov=governor/government hon=honorable insp=inspector maj=major
    pl=place/plural pres=president ref=reference rep=representative/republic
    rev=reverend/revelation sec=secretary/second sen=senator tel=telephone
    temp=temperature v=versus/verb n=north s=south e=east w=west ne=northeast
    nw=northwest se=southeast sw=southwest
""")
# These are words too. They need a dot inside a sentence.
_DOTTED = readings_table("""
    max=maximum min=minimum/minute/minutes ed=edition/editor/edited
    pop=population sing=singular
""")
_BEFORE_A_NUMBER = readings_table("""
    no=number nos=numbers num=number p=page pp=pages fig=figure figs=figures
    vol=volume vols=volumes ch=chapter chap=chapter art=article sec=section
    sect=section para=paragraph pt=part ex=exercise/example eq=equation
    q=question op=opus apt=apartment rm=room/ringgit ext=extension rte=route
    c=circa/about ca=circa/about b=born d=died v=verse/version ver=version
    max=maximum min=minimum gr=grade
""")


def expansions(word: TypedWord) -> Iterator[str]:
    """Give what a word stands for, if it may be an abbreviation there.

    Example
    -------
    >>> [*expansions(TypedWord("No", after=". 5"))]
    ['number']
    >>> [*expansions(TypedWord("No", after=". Go home."))]
    []
    """
    text, key, after = word.text, word.text.lower(), word.after
    yield from _ANYWHERE.get(key, ())
    if key in _BEFORE_A_NUMBER and (
        re.match(r"\. ?(\d|[IVX]{2,}\b)", after)
        or (re.match(r" ?\d", after) and text != "no")
    ):
        yield from _BEFORE_A_NUMBER[key]
    if key in _DOTTED and re.match(r"\.([,:)]| [a-z\d])", after):
        yield from _DOTTED[key]
    if key in _MARKED and _is_marked(word):
        yield from _MARKED[key]


def _is_marked(word: TypedWord) -> bool:
    text, is_dotted = word.text, word.after.startswith((".", ":"))
    is_before_name = bool(re.match(r"\.? [A-Z][a-z]", word.after))
    if len(text) == 1:
        return is_before_name and (is_dotted or text == "v")
    is_after_name = bool(re.search(r"\b[A-Z][a-z]+ (& )?$", word.before))
    return is_dotted or (
        text[0].isupper() and (is_before_name or is_after_name)
    )
