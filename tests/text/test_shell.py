import pytest

from recalld.text.shell import check_kind, failed, key_lines, steps

LOGGED = "Error: card declined\n    at charge (pay.ts:4:9)\n 41 pass\n 0 fail"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest -q 2>&1 | tail -3", "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed, 9 passed"),
        ("cd api && go test ./... | grep -v '^ok'", "--- FAIL: TestRoute (0.01s)\nFAIL"),
        ("cargo build 2>&1 | head", "error[E0425]: cannot find value `x` in this scope"),
        ("npx tsc --noEmit || true", "src/a.ts(3,1): error TS2304: Cannot find name 'b'."),
        ("CI=1 npm run lint; echo done", "[lint] src/a.js:3:1: 'b' is not defined"),
        ("bundle exec rspec | tail", "12 examples, 2 failures"),
        ("./mvnw test | tail", "Tests run: 8, Failures: 1, Errors: 0"),
        ("make 2>&1 | tail", "make: *** [all] Error 2"),
        ("python -m pytest | tail", "Traceback (most recent call last):\nImportError: no module named cart"),
    ],
)
def test_a_check_whose_status_is_hidden_fails_by_its_output(command, output):
    assert failed(command, output, is_error=False)


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("bun test", "error: expected by this test"),
        ("bun test 2>&1 | tail -30", LOGGED),
        ("pytest | tail -1", "12 passed, 0 failed"),
        ("cat test.log | tail", "FAILED tests/test_cart.py"),
        ("git commit -m 'Fix the test; 3 failed before' | cat", "[main 1a2b3c4] Fix the test; 3 failed before"),
        ("", ""),
    ],
)
def test_talk_of_failure_is_no_failure(command, output):
    assert not failed(command, output, is_error=False)


@pytest.mark.parametrize(
    "command",
    ["grep -rn TODO src", "cd src && rg 'a|b'", "ps ax | grep redis", "git diff --exit-code", "pytest | grep FAIL"],
)
def test_a_search_that_finds_nothing_has_not_failed(command):
    assert not failed(command, "Exit code 1", is_error=True)


def test_other_exit_statuses_are_failures():
    assert failed("grep -r x missing", "Exit code 2\ngrep: missing: No such file or directory", is_error=True)
    assert failed("./deploy.sh", "Exit code 1", is_error=True)
    assert failed("pytest && grep x y", "Exit code 1\n1 failed", is_error=True)


def test_key_lines_name_the_fault_rather_than_the_chatter():
    output = "Exit code 1\n(pass) reports an error\n12 | throw new Error('x')\n(fail) cart > adds tax\n 1 fail"
    assert key_lines(output) == "(fail) cart > adds tax\n1 fail"
    assert key_lines("Exit code 3\nuploading\nquota used up") == "uploading\nquota used up"
    assert key_lines("Exit code 3") == "Exit code 3"


def test_steps_and_their_kinds():
    command = "cd web && CI=1 timeout 60 npm run test:unit -- -t 'a | b' 2>&1 | tail -5"
    assert steps(command) == ["cd web", "npm run test:unit -- -t 'a___b'", "tail -5"]
    assert [check_kind(step) for step in steps(command)] == ["", "test", ""]
    assert [check_kind(step) for step in ("pip install pytest", "python build.py", "ruff check .")] == ["", "", "lint"]
