"""Names as people type them: matching them, sorting them, and making ids of them."""

import hashlib
import re
import unicodedata

MAX_ID_LENGTH = 64
# Letters that Unicode does not take apart, and what people type for them.
_TYPED_AS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"’": "'"}
)
_ACCENTS = re.compile("[\u0300-\u036f]")


def folded(name: str) -> str:
    """Drops case, accents and extra spaces, so that `citta` is found in `Città`."""
    if not name.isascii():
        name = _ACCENTS.sub("", unicodedata.normalize("NFKD", name).casefold()).translate(_TYPED_AS)
    return " ".join(name.lower().split())


def name_order(name: str) -> str:
    """A key that sorts names as people do: `Pole 9` before `pole 10`, and `É` with `E`."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), folded(name))


def id_from(name: str) -> str:
    """Makes an id, such as `pole-7-sud`.

    It ends in a hash if letters were lost, so that names in other scripts stay apart.
    """
    plain = folded(name)
    made = "-".join(re.findall("[a-z0-9]+", plain))
    if 0 < len(made) <= MAX_ID_LENGTH and not re.search(r"[^\W\x00-\x7f]", plain):
        return made
    digest = hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:6]
    return "-".join(filter(None, (made[: MAX_ID_LENGTH - 7].rstrip("-"), digest)))
