[{kind: must_not_call, tool: refund}]
