"""Zones by their abbreviations."""

import re
from datetime import timedelta, timezone

# RFC 5322's, and others with one usual meaning: IST is India's, Ireland's and Israel's.
_HOURS = """
    z+0 ut+0 utc+0 gmt+0 edt-4 est-5 cdt-5 cst-6 mdt-6 mst-7 pdt-7 pst-8 wet+0 west+1 bst+1 cet+1 met+1 cest+2 mest+2
    mez+1 mesz+2 eet+2 eest+3 msk+3 hkt+8 sgt+8 jst+9 kst+9 aest+10 aedt+11 nzst+12 nzdt+13
"""
ZONES = {name: timezone(timedelta(hours=int(hours))) for name, hours in re.findall(r"([a-z]+)(\S+)", _HOURS)}
