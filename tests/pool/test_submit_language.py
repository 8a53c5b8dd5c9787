"""What a submit file says is what the queue holds and the job gets."""

from tests.support.user import SLEEPER, Ev


def test_queue_forms(user):
    for name in ("a.dat", "b.dat", "c.txt", "d.dat/inside"):
        user.write(name)
    user.write("list.csv", "ant, 6 legs\nbird, 2 legs\n")
    for queue, note, expected in [
        ("queue 3", "$(Process)", ["0", "1", "2"]),
        ("queue 2 in (x, y)", "$(Item) $(ItemIndex) $(Step)", ["x 0 0", "x 0 1", "y 1 0", "y 1 1"]),
        ("queue n in [1::2] (a b c d)", "$(n)", ["b", "d"]),
        ("queue f matching files *.dat", "$(f)", ["a.dat", "b.dat"]),
        ("queue name,rest from list.csv", "$(name)/$(rest)", ["ant/6 legs", "bird/2 legs"]),
        ("queue a,b from (\n1 one\n2 two\n)", "$(b)$(a)", ["one1", "two2"]),
        ("queue n from seq 8 9 |", "$(n)", ["8", "9"]),
    ]:
        job = user.submit(SLEEPER, "hold = true", f'+Note = "{note}"', queue)
        assert [ad["Note"] for ad in user.queue(job)] == expected, queue


def test_macros_functions_and_conditionals(user):
    user.write("common.inc", "path = data/run.7.csv\n")
    job = user.submit(SLEEPER, """
        hold = true
        include : common.inc
        next = $(Process) + 1
        if defined path
          kind = known
        else
          kind = unknown
        endif
        +Parts = "$Fn(path) $Fx(path) $Fp(path)"
        +Sums = "$INT(next,%03d) $CHOICE(Process, red, green) $(absent:fallback) $(kind) $(Cluster)"
        +Long = 1 + \\
          2
        queue 2
    """)
    ad = user.queue(job)[1]
    assert ad["Parts"] == "run.7 .csv data/"
    assert ad["Sums"] == f"002 green fallback known {job}"
    assert user.rows(f"condor_q {job}.1 -af Long") == [["3"]]


def test_initialdir_moves_the_files_but_not_the_executable(user):
    user.script("show.sh", "pwd; cat")
    for n in "01":
        user.write(f"run{n}/in", f"input {n}\n")
    job = user.submit("executable = show.sh", "initialdir = run$(Process)", "input = in",
                      "output = out", "queue 2")
    user.all_finish(job, 2)
    for n in "01":
        assert user.lines(f"run{n}/out") == [str(user.dir / f"run{n}"), f"input {n}"]
        assert {event.proc for event in user.events(log=f"run{n}/job.log")} == {int(n)}


def test_submit_with_appended_lines_as_dagman_once_did(user):
    user.write("ls.job", "executable = /bin/ls\noutput = ls.out\nlog = job.log\nqueue\n")
    job = user.submitted("condor_submit -a 'dag_node_name = A' -a '+DAGManJobID = 244.0'"
                         " -a 'submit_event_notes = DAG Node: $(dag_node_name)' ls.job")
    user.finishes(job)
    assert user.rows(f"condor_history {job} -af DAGManJobID ExitCode") == [["244.0", "0"]]
    assert "DAG Node: A" in user.logs(job, Ev.SUBMIT).text
    assert "ls.job" in user.lines("ls.out")
