def average(amounts):
    return sum(amounts) / len(amounts)


def discounted(price, percent):
    return price - percent


def shipping(total):
    return 0 if total > 50 else 5
