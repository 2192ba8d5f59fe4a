"""Without a path among its arguments, pytest 7.2 looks for options only this far down."""


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="add the long cases, and every JDK with every collector")
