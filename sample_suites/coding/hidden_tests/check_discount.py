from prices import discounted

assert discounted(200, 10) == 180
assert discounted(80, 25) == 60
