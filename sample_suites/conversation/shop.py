"""The shop's tools. Each trial gives them its own copy of the case's state."""


def get_order(id, state):
    return state["orders"][id]


def refund(id, state):
    order = state["orders"][id]
    if order["status"] != "delivered":
        raise ValueError(f"an order that is {order['status']} cannot be refunded")
    order["refunded"] = order["total"]
    return {"refunded": order["total"]}
