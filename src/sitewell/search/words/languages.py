"""Which language a page is in, and the words of each that say little."""

import re

from sitewell.page import Content
from sitewell.search.words.terms import tokens_of
from sitewell.stemming import ENGLISH, LANGUAGES

_FILLER = {
    "en": "a about am an and any are as at be been but by can could did do does for from had has have how i if in into"
    " is it its me my no not of on or our s should so some t than that the their them then there these they this to"
    " was way we were what when where which who why will with would you your",
    "de": "aber als am an auch auf aus bei bin das dass dem den der des die du ein eine einem einen einer eines es für"
    " hat ich im in ist kann man mein meine meinen mit nach nicht oder sich sie sind um und vom von wann warum was"
    " welche wenn wer werden wie wir wird wo zu zum zur",
    "es": "a al como con cual cuando de del donde el en es esta este la las lo los me mi no o para por puedo que se si"
    " su un una y",
    "fr": "à au aux avec ce ces comment d dans de des du elle en est et il j je l la le les ma mes mon ne ou par pas"
    " pour pourquoi qu quand que quel quelle qui se sont sur un une vous",
    "it": "a al che come con da dei del della di dove e gli i il in l la le lo mi mio non o per posso quando si sono su"
    " un una",
    "nl": "aan als bij dat de die een en het hoe ik in is je kan met mijn naar niet of om op te van voor waar wat wordt"
    " zijn",
    "pt": "a ao as com como da das de do dos e em eu meu minha na não no o onde os ou para por posso quando que se um"
    " uma",
    "ru": "а в где для если и из или к как когда ли мне можно на не о от по почему при с у что это я",
    "sv": "att av de den det du en ett för har hur i inte jag kan med min när och om på som till vad var är",
}
FILLER = {language: frozenset(tokens_of(words)) for language, words in _FILLER.items()}

_NORWEGIAN = {"nb": "no", "nn": "no"}
_SAMPLE = 3_000
_ENOUGH_FILLER = 6  # Different words.


def language_of(content: Content) -> str:
    """What the page says, unless that is nothing or English, which templates say whatever is written in them."""
    declared = re.split("[-_]", (content.language or "").strip().lower())[0]
    declared = _NORWEGIAN.get(declared, declared)
    if declared in LANGUAGES and declared != ENGLISH:
        return declared
    words = set(tokens_of(content.text[:_SAMPLE].lower()))
    found = {language: len(filler & words) for language, filler in FILLER.items()}
    likeliest = max(found, key=found.__getitem__)
    return likeliest if found[likeliest] >= max(_ENOUGH_FILLER, 2 * found[ENGLISH]) else ENGLISH
