"""The ways people write that data is missing. Patterns match the result of `plain`."""

import re
import unicodedata

_UNSTATED = (
    "available|applicable|known|specified|provided|stated|given|listed|set|found|recorded|reported"
    "|disclosed|defined|entered|supplied|collected|mapped|determined|informed|assigned"
)
MISSING = re.compile(
    rf"""n\ [acdk]|s\ [di]|k\ a|null|undefined|missing|unk|unkn|unknown?|unkown|tb[acd]|no\ ?data
    |un(specified|available|determined|disclosed|recorded|reported)|placeholder|lorem\ ipsum.*
    |(\w+\ )?not\ ?(yet\ )?({_UNSTATED})|(no|none)\ (\w+\ ){{0,2}}({_UNSTATED})
    |no\ (info|information|value|answer|response|entry|name)|do(n\ ?t|\ not)\ know
    |(unknown|missing)\ (or\ )?(invalid|unknown|missing|other|value|data|not\ \w+)
    |(data|value|other|invalid)\ (or\ )?(missing|unknown|unavailable)
    |to\ be\ (announced|confirmed|determined)|object\ object|invalid\ date|div\ 0|asdf\w*
    |unbekannt|keine\ angaben?|nicht\ (verfugbar|angegeben|bekannt)|inconnue?|onbekend|n\ ?v\ ?t
    |non\ (renseignee?|disponible|communique|precise|disponibile|specificato)|sconosciut[oa]
    |desconocid[oa]|sin\ (datos?|informacion|especificar)|no\ (disponible|aplica|consta|informado)
    |desconhecid[oa]|nao\ (informad[oa]|disponivel|se\ aplica)|sem\ (informacao|dados)|ignorado
    |okand|ukendt|ukjent|tuntematon|nieznany|brak\ danych|neuvedeno|bilinmiyor
    |nezinoma|nera\ duomenu|неизвестно|нет\ данных|не\ указано?|н\ д|不明|未知|不详|暂无""",
    re.VERBOSE,
)
# Also a country, an element or a name.
ABBREVIATED = re.compile("na|nan|nat")
# In a field of a few categories, these are categories too.
NOTHING = re.compile(
    "none|nil|blank|empty|void|default|dummy|x{3,}|z{3,}|keine?|aucune?|ningun[oa]|nessuno|nenhum|geen"
)
# Real answers in a field of numbers or dates.
QUANTITY = re.compile(
    "free|zero|one|two|three|four|five|ten|studio|ground|trace|t|tr|present|current|today|yesterday"
    "|now|ongoing|never|unlimited|all|more|total|new|inf|infinity|gratis|k|pk|varies.*|.*size|x*[sml]"
)
# Parts of a made-up address, link or sentence.
STAND_IN = re.compile(
    r"\b(placeholder|no ?(image|img|photo|picture|logo|e?mail|phone|description|title)"
    r"|coming ?soon|not ?(available|found)|test test|about blank)\b"
)
# In a sentence, these are ordinary words.
STAND_IN_LINK = re.compile(r"\b(default|dummy|missing|unknown|none|blank|spacer)\b")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")


def plain(text: str) -> str:
    """Lower-case words with no accents or punctuation."""
    return " ".join(_WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))))
