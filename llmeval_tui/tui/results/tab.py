from llmeval_tui.tui.tab import Tab


class ResultsTab(Tab):
    pass
