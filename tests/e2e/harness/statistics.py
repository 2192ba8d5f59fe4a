import math

KIB = 1 << 10
MIB = 1 << 20
GIB = 1 << 30

# A right estimate fails one comparison in 150,000. For that, both checks follow the skew of a Poisson count.
SIGMAS = 4.5


def assert_estimate(estimate_bytes, true_bytes, interval_bytes=512 * KIB, sigmas=SIGMAS, bias=0.0):
    """Checks an estimate against the noise of Poisson sampling, whose variance is at most bytes times interval.

    `bias` is the fraction by which the estimate may be off beyond that.
    """
    sigma = math.sqrt(true_bytes * interval_bytes)
    skew_bytes = (sigmas**2 - 1) / 6 * interval_bytes  # by Cornish and Fisher, it moves both bounds up
    assert abs(estimate_bytes - true_bytes - skew_bytes) <= sigmas * sigma + bias * true_bytes, (
        f"{estimate_bytes / MIB:.1f} MiB is {(estimate_bytes - true_bytes) / sigma:+.1f} sigmas from the true "
        f"{true_bytes / MIB:.1f} MiB")


def assert_covers(figure, truth, sigmas=SIGMAS):
    """Checks a report's {"estimate", "low", "high"} against its own 95% interval, widened from 1.96 to `sigmas`."""
    def root(value):
        return math.copysign(math.sqrt(abs(value)), value)

    # The noise of a count grows with the count, and that of its root does not.
    estimate = root(figure["estimate"])
    low, high = (estimate + (root(figure[bound]) - estimate) * sigmas / 1.96 for bound in ("low", "high"))
    assert low <= root(truth) <= high, f"{truth} is more than {sigmas} of the stated sigmas from {figure}"
