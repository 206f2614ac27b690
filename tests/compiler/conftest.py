import textwrap

import pytest

from specc import SpeccError
from specc.compiler import Code, build_network
from specc.spec import DataFacts, bind, loads


@pytest.fixture(scope="session")
def network_of(tmp_path_factory):
    """The network of a spec's text, which has no `data`."""
    path = tmp_path_factory.mktemp("compiler") / "spec.yaml"

    def network_of(text, code=(), allocate=True):
        spec = bind(loads(textwrap.dedent(text), path), DataFacts())
        return build_network(spec, Code(code), allocate)

    return network_of


@pytest.fixture(scope="session")
def mistakes_in(network_of):
    def mistakes_in(text, code=()):
        with pytest.raises(SpeccError) as caught:
            network_of(text, code, allocate=False)
        return caught.value.diagnostics

    return mistakes_in
