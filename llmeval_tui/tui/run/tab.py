from llmeval_tui.tui.tab import Tab


class RunTab(Tab):
    pass
