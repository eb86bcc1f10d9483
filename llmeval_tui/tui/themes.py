"""The app's own dark and light themes. Textual's others work too."""

from collections.abc import Mapping

from textual.color import Color
from textual.theme import Theme

DARK = Theme(
    name="llmeval-dark",
    primary="#6ea8fe",
    secondary="#9d8cf0",
    accent="#e5b567",
    success="#5fc98a",
    warning="#e5b567",
    error="#f2707c",
    foreground="#d8dee9",
    background="#12151c",
    surface="#181c25",
    panel="#232936",
    variables={
        "border-blurred": "#343c4e",
        "block-cursor-background": "#2f4a78",
        "block-cursor-foreground": "#ffffff",
        "block-cursor-blurred-background": "#262e3f",
        "footer-key-foreground": "#6ea8fe",
        "text-muted": "#949cab",  # The default, "auto 60%", is not dimmed inside `Content`.
    },
)

LIGHT = Theme(
    name="llmeval-light",
    dark=False,
    primary="#2160c4",
    secondary="#6a4fd0",
    accent="#a86500",
    success="#1a7f45",
    warning="#a86500",
    error="#c62d3e",
    foreground="#20242c",
    background="#fafbfc",
    surface="#f1f3f6",
    panel="#e2e6ec",
    variables={
        "border-blurred": "#c2c9d4",
        "block-cursor-background": "#c5daf9",
        "block-cursor-foreground": "#10141c",
        "block-cursor-blurred-background": "#e2e6ec",
        "footer-key-foreground": "#2160c4",
        "text-muted": "#626a78",
    },
)


def adapted(theme: Theme, variables: Mapping[str, str]) -> dict[str, str]:
    """What to change in Textual's themes, whose bright cursor would hide coloured text."""
    if theme in (DARK, LIGHT):
        return {}
    if theme.ansi:
        return {
            "block-cursor-background": "ansi_bright_black" if theme.dark else "ansi_white",
            "block-cursor-foreground": "ansi_default",
        }
    background, foreground, primary = (
        Color.parse(variables[name]) for name in ("background", "foreground", "primary")
    )
    return {
        "border-blurred": background.blend(foreground, 0.25).hex,
        "block-cursor-background": background.blend(primary, 0.3).hex,
        "block-cursor-foreground": foreground.hex,
        "block-cursor-blurred-background": background.blend(foreground, 0.1).hex,
        "text-muted": background.blend(foreground, 0.7).hex,
    }
