"""The till's letters, each three dots wide and five high, as one octal digit for each row."""

DOT = 6
"""Pixels."""
ACROSS, DOWN = 4, 7
"""Dots from one letter to the next."""

_ROWS = """
A25755 B65656 C34443 D65556 E74647 F74644 G34553 H55755 I72227 J11152 K55655 L44447 M57755
N65555 O25552 P65644 Q25573 R65655 S34216 T72222 U55557 V55552 W55775 X55255 Y55222 Z71247
075557 126227 271747 371717 455711 574717 674757 771111 875757 975717 .00002 -00700
"""
DOTS = {
    entry[0]: {(x, y) for y in range(5) for x in range(3) if int(entry[1 + y]) & 4 >> x}
    for entry in _ROWS.split()
} | {" ": set()}
