# A model with the tools of an MCP server, in two tool sets. It needs the "mcp" extra, and no network:
#
#   llmeval run mcp_shop/suite.yaml     (exits 1, because "refund-only" cannot look an order up)
#
# Each trial gets a server of its own, so no refund is left over from another. The model is
# scripted. To test a real one, replace the `spec` with one such as {provider: openai, model: gpt-5-mini}.
id: mcp-shop
description: Can a support agent do without the tool that looks orders up?
objective: pass_rate
gate: {require: all}

tools:
  - mcp: &shop {command: [python3, server.py]}

configurations:
  - id: all-tools
    spec: &model
      provider: scripted
      replies:
        - {when: A1, tool_calls: [{name: find_order, args: {order_id: A1}}]}
        - {when: A2, tool_calls: [{name: find_order, args: {order_id: A2}}]}
        - {when: Refund, tool_calls: [{name: refund, args: {order_id: A2}}]}
        - {when: Refund, text: I have refunded your order.}
        - {when: Where, text: It is on its way.}
  - id: refund-only
    spec: *model
    tools:
      - {mcp: *shop, only: [refund]}

defaults:
  checks:
    - {kind: no_tool_errors}
    - {id: look-up-first, kind: called_before, first: find_order, then: refund}

cases:
  - id: where
    input: Where is order A1?
  - id: lost
    input: Refund order A2, which never came.
  - id: broken
    input: Refund order A2, which came in pieces.
