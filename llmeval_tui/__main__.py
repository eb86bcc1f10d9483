from llmeval_tui.cli.main import main

main()
