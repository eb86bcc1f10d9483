from llmeval_tui.tui.tab import Tab


class HistoryTab(Tab):
    pass
