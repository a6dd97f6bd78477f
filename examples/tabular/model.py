"""A linear model, fitted by stochastic gradient descent."""

from statistics import fmean, pstdev

EPOCHS = 2
LEARNING_RATE = 0.001
DECAY = 0.3


def features(flat):
    return list(flat.values())


def fit(flats, rents, rng):
    """Returns a function from a flat to its rent."""
    scales = [(fmean(column), pstdev(column)) for column in zip(*map(features, flats), strict=True)]
    usual = fmean(rents)

    def scaled(flat):
        return [(x - mean) / spread for x, (mean, spread) in zip(features(flat), scales, strict=True)]

    def predict(row):
        return usual + sum(w * x for w, x in zip(weights, row, strict=True))

    examples = list(zip(map(scaled, flats), rents, strict=True))
    weights = [rng.random() for _ in scales]
    for _ in range(EPOCHS):
        rng.shuffle(examples)
        for row, rent in examples:
            error = predict(row) - rent
            weights = [w - LEARNING_RATE * (error * x + DECAY * w) for w, x in zip(weights, row, strict=True)]
    return lambda flat: predict(scaled(flat))
