from llmeval_tui.tui.tab import Tab


class SuiteTab(Tab):
    pass
