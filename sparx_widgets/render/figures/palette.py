"""The colours of figures, which match the widget's light theme."""

SUPPORT = "#0f9d84"
ATTACK = "#e5532d"
ACCENT = "#4c72e8"
INK = "#212121"
MUTED = "#5f5f5f"
SUPPORT_TEXT = "#0b7a66"
ATTACK_TEXT = "#bf4222"
