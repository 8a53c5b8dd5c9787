"""Files for -print-format."""

import pytest

from tests.commands.sample_ads import NOON, QUEUE, Expr, job, long_form, slot

TABLE = """\
# what waits
SELECT NOTITLE
   ClusterId  AS ' ID'  NOSUFFIX WIDTH 5 PRINTF '%4d.'
   ProcId     AS ' '    PRINTF %-3d

   Owner      AS WHO    WIDTH -5
   Cmd        AS CMD    WIDTH 4 TRUNCATE
   Twice      AS TWICE  WIDTH 6 OR ??
   strcat(Owner, " AS ", JobPrio) AS WORDS RIGHT
WHERE JobStatus == 1
AND ProcId < 5
GROUP BY
   Owner DESCENDING
"""
SHOWN = """\
 ID      WHO   CMD  TWICE  WORDS   \n\
  12.0   bo    /bin [????]  bo AS 0
   7.2   ana   /bin      4 ana AS 7
"""


@pytest.fixture
def show(shell):
    def run(text, ads=QUEUE):
        shell.write("ads", long_form(*ads))
        shell.write("my.cpf", text)
        return shell.out("condor_q -jobads ads -pr my.cpf")

    return run


def test_columns_constraint_and_order(show):
    assert show(TABLE) == SHOWN


def test_a_file_from_windows_reads_the_same(show):
    assert show(b"\xef\xbb\xbf" + TABLE.rstrip().replace("\n", "\r\n").encode()) == SHOWN


def test_a_file_pasted_from_a_web_page_or_an_old_mac_reads_the_same(show):
    assert show(TABLE.replace(" ", "\N{NO-BREAK SPACE}").replace("\n", "\r").encode()) == SHOWN


def test_labels_and_separators(show):
    assert show(r"""
        SELECT BARE LABEL SEPARATOR : RECORDPREFIX { RECORDSUFFIX '}\n' FIELDPREFIX < FIELDSUFFIX >
           Owner AS O
           ProcId
    """, QUEUE[2:]) == "{O:ana><ProcId:3}\n{O:bo><ProcId:0}\n"


def test_title_and_summary(show):
    title, header, row, totals = filter(None, show("SELECT\nOwner\nSUMMARY STANDARD", QUEUE[:1])
                                        .splitlines())
    assert title.startswith("-- Jobads: ads") and (header, row.strip()) == ("Owner", "ana")
    assert totals.startswith("Total for query: 1 jobs;")
    assert show("SELECT NOHEADER NOTITLE\nSUMMARY STANDARD").startswith("Total for query: 4 jobs;")


def test_every_way_to_print_a_column(show):
    ways = {
        "QDate PRINTAS DATE": "1/1  12:00", "QDate PRINTAS QDATE": "1/1  12:00",
        "120 PRINTAS DUE_DATE": "1/1  12:03", "5000 PRINTAS TIME": "0+01:23:20",
        "61.5 PRINTAS RUNTIME": "0+00:01:01", "QDate PRINTAS ACTIVITY_TIME": "0+00:01:30",
        "QDate PRINTAS ELAPSED_TIME": "0+00:01:00", "5 PRINTAS READABLE_BYTES": "5.0 B",
        "5000 PRINTAS READABLE_KB": "4.9 MB", "5000 PRINTAS READABLE_MB": "4.9 GB",
        "LoadAvg PRINTAS LOAD_AVG": "0.250", "JobStatus PRINTAS JOB_STATUS_RAW": "Running",
        "JobUniverse PRINTAS JOB_UNIVERSE": "Vanilla", "12 PRINTAS JOB_UNIVERSE": "Local",
        "Version PRINTAS CONDOR_VERSION": "24.0.1", "Platform PRINTAS CONDOR_PLATFORM": "a-b",
        "List PRINTAS MEMBER_COUNT": "3", '"a, b" PRINTAS MEMBER_COUNT': "2",
        "List PRINTAS STRINGS_FROM_LIST": "a,b,a", "List PRINTAS UNIQUE": "a,b",
        "x PRINTAS JOB_ID": "7.1", "x PRINTAS ALIGNED_JOB_ID": "7.1", "x PRINTAS OWNER": "ana",
        "x PRINTAS DAG_OWNER": "A", "x PRINTAS BATCH_NAME": "DAG: 6", "x PRINTAS JOB_STATUS": "R",
        "x PRINTAS JOB_COMMAND": "/bin/sleep 600", "x PRINTAS JOB_DESCRIPTION": "(nap)",
        "x PRINTAS CPU_TIME": "0+01:02:05", "x PRINTAS CPU_UTIL": "25.0",
        "x PRINTAS MEMORY_USAGE": "2.0", "x PRINTAS REMOTE_HOST": "slot1@node",
        "x PRINTAS ACTIVITY_CODE": "Ui", "x PRINTAS PLATFORM": "x64/Debian12",
    }
    ad = slot("slot1@node") | job(
        7, 1, 2, LastHeardFrom=NOON + 60, Version="$CondorVersion: 24.0.1 x $",
        Platform="$CondorPlatform: a-b $", List=Expr('{"a", "b", "a"}'), DAGManJobId=6,
        DAGNodeName="A", JobDescription="nap", ShadowBday=NOON, RemoteUserCpu=1, CommittedTime=4,
        RemoteHost="slot1@node")
    cells = show("SELECT BARE FIELDSUFFIX |\n" + "\n".join(ways), [ad]).split("|")
    assert dict(zip(ways, map(str.strip, cells))) == ways


@pytest.mark.parametrize("text, place, cause", [
    ("select\n", "line 1", "SELECT, in upper case"),
    ("SELECT UNIQUE\n", "line 1", "SELECT UNIQUE"),
    ("SELECT\n\nOwner AS WHO width 5\n", "line 3", '"width" is no keyword'),
    ("SELECT\nOwner AS 'WHO\n", "line 2", "not closed"),
    ("SELECT\nOwner AS\n", "line 2", "AS needs a value"),
    ("SELECT\nOwner WIDTH 10000\n", "line 2", "-9999 to 9999"),
    ("SELECT\nOwner PRINTF %n\n", "line 2", "not a conversion"),
    ("SELECT\nOwner PRINTAS ONWER\n", "line 2", "did you mean OWNER"),
    ("SELECT\nOwner\nWHERE (\n", "line 3", "constraint"),
    ("SELECT\nSUMMARY NONE\nOwner\n", "line 3", "before SUMMARY"),
    ("# nothing\n", "my.cpf", "no SELECT"),
    ("SELECT\nOwner\n".encode("utf-16"), "my.cpf", "UTF-8"),
    ("SELECT\n" + "Owner\n" * 11000, "my.cpf", "65536"),
], ids=lambda value: repr(value)[:30])
def test_mistakes_are_named_with_their_place(shell, text, place, cause):
    shell.write("my.cpf", text)
    message = shell.refusal("condor_status -ads /dev/null -print-format my.cpf")
    assert "my.cpf" in message and place in message and cause in message
