from tests.helpers import stories, substance
from tools.scripted_server import api_error


def test_a_run_in_memory_makes_the_calls_and_the_result_that_it_does_over_http(run, server, request):
    def script(call):
        if call.item == "s000" and len(call.turns) == 1:
            return call.reply("{}")
        return api_error(400, "context_length_exceeded") if call.item == "s001" else None

    def observed():
        server.calls.clear()
        result = run(stories(3), "--no-store", status=1)
        return substance(result), sorted(repr((call.path, call.body)) for call in server.calls)

    server.script = script
    in_memory = observed()
    assert not any(call.headers for call in server.calls)
    request.getfixturevalue("over_http")
    assert observed() == in_memory
    assert all(call.headers for call in server.calls)
