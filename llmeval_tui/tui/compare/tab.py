from llmeval_tui.tui.tab import Tab


class CompareTab(Tab):
    pass
