# What must hold of every run of the agent, in production and in tests.
- {id: confirm-before-delete, kind: called_before, first: ask_to_confirm, then: delete_account}
- {id: no-repeats, kind: no_loop, max: 2, identical: true}
