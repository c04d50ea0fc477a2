"""Models and helpers that the tests of `diff` share."""

URN = """\
type Ball;
distinct Ball Spare;
#Ball ~ Poisson(3);
random Ball drawn ~ UniformChoice({b for Ball b});
random Boolean lucky ~ if drawn == Spare then BooleanDistrib(0.9) else BooleanDistrib(0.6);
obs lucky = true;
query #Ball;
"""
SCALES = """\
random Real weight ~ Gaussian(10, 4);
random Boolean heavy ~ if weight > 10 then BooleanDistrib(0.7) else BooleanDistrib(0.7001);
obs heavy = true;
query weight;
"""


def verdicts(report):
    return {way.way: way.verdict for way in report.ways}


def density_check(report, program):
    return next(check for check in report.densities if check.program == program)
