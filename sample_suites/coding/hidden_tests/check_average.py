from prices import average

assert average([]) == 0
assert average([2, 4]) == 3
