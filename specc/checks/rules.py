from specc.diagnostics import Collector


def check_job(spec, code, network, dataset, problems: Collector) -> None:
    pass
