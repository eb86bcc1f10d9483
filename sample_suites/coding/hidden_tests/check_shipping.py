from prices import shipping

assert [shipping(total) for total in (49, 50, 51)] == [5, 0, 0]
