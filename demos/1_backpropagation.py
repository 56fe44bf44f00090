"""Backpropagation: local rules, a whole network step by step, and what the backward pass costs."""

from chalkgrad import MLP, SGD, Value, half_squared_error, read_pass, walk, why

print("== Local rules ==")
# Each operation knows one thing: its own slope. A walk shows it as a formula, then in numbers.
a, b = Value(2.0), Value(0.0)
for f in (a**3, a.exp(), a.log(), b.relu()):
    print(walk(f).step())

print("\n== The two-two-one network ==")
model = MLP.from_weights(
    weights=[[[0.5, -0.3], [0.2, 0.8]], [[0.7, -0.5]]],
    biases=[[0.1, -0.2], [0.05]],
    activation="sigmoid",
    output="sigmoid",
)
print(read_pass(model, [0, 1], 0))

# The chain rule multiplies the local derivatives along a path, so one 0 makes the path 0.
L = half_squared_error(model([0, 1]), 0)
print(why(L, "W1[0][0]"))

L.backward()
SGD(model.parameters(), lr=0.1).step()
print(f"One SGD step takes L from {L:.6f} to {half_squared_error(model([0, 1]), 0):.6f}")

print("\n== Cost ==")
# Each product w*x sends a gradient to both w and x: two multiplications back for one forward.
summary = MLP(784, [128, 64, 10], seed=0).summary()
print(summary)
print(f"Backward takes {summary.backward / summary.forward:.2f} times the multiplications")
