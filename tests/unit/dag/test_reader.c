#include "lib/dag/description.h"
#include "tests/unit/dag/support.h"

static const struct dag_node *node_of(const struct dag *dag, const char *name)
{
    const struct dag_node *node = dag_find_node(dag, name);

    ASSERT(node != NULL);
    return node;
}

static void assert_parents(const struct dag *dag, const char *name, const char *expected)
{
    AUTO_BUFFER names = { 0 };

    dag_add_parent_names(dag, node_of(dag, name), &names);
    assert_string_equal(buffer_text(&names), expected);
}

static void assert_variables(const struct dag *dag, const char *name, const char *latest_first)
{
    AUTO_BUFFER text = { 0 };

    for (const struct dag_variable *it = node_of(dag, name)->last_variable; it; it = it->earlier) {
        buffer_printf(&text, "[%s]", it->assignment);
    }
    assert_string_equal(buffer_text(&text), latest_first);
}

static void test_mistakes_name_their_line_and_cause(void **state)
{
#define AB "JOB alpha a\nJOB beta b\n"
    static const char *const cases[][2] = {
        { AB "PARENT alpha CHILD betta",
          "main, line 3: there is no node betta; did you mean beta?" },
        { AB "RETRY Alpha 1", "did you mean alpha?" },
        { AB "PARENT alpha, beta CHILD x", "did you mean alpha?" },
        { AB "PARENT alpha,beta CHILD x", "blanks, not commas" },
        { AB "\nJOB alpha c", "line 4: alpha is declared already, in main, line 1" },
        { AB "SPLICE beta main", "line 3: beta is declared already" },
        { AB "JOB c c\nPARENT alpha CHILD beta\nPARENT beta CHILD c alpha\nPARENT alpha CHILD c",
          "line 5: this closes a cycle of 2 nodes: alpha -> beta -> alpha;" },
        { AB "PARENT beta CHILD beta", "a cycle of 1 node: beta -> beta;" },
        { AB "PARENT alpha beta", "CHILD is missing" },
        { AB "PARENT CHILD beta", "a parent is missing" },
        { AB "PARENT alpha CHILD", "a child is missing" },
        { AB "PARNET alpha CHILD beta", "did you mean PARENT?" },
        { "executable = a", "line 1: this looks like a line of a submit description" },
        { "JOB a", "the file is missing; write JOB NAME FILE" },
        { "JOB a a.sub # first", "a comment has to stand on a line of its own" },
        { "JOB a my file.sub", "\"file.sub\" does not belong here" },
        { "JOB all-nodes a", "all-nodes is a keyword" },
        { "JOB child a", "child is a keyword" },
        { "JOB a\033[2J a", "control character" },
        { "\nJOB a {\nexecutable = x\n", "line 2: this description has no end" },
        { "JOB a @=end\n}\n", "close it with a line @end" },
        { "SUBDAG a a.dag", "EXTERNAL is missing" },
        { AB "VARS alpha x=\"1", "the value of x=1 has a quote that is never closed" },
        { AB "VARS alpha x=\"say \"hi\"\"", "a quote within a value is written \\\"" },
        { AB "VARS alpha x=\u201c1\u201d", "plain double quotes" },
        { AB "VARS alpha Queued=\"1\"", "cannot start with \"queue\"" },
        { AB "RETRY alpha many", "the count has to be a whole number" },
        { AB "PRE_SKIP alpha 0", "from 1 to 255" },
        { AB "SCRIPT alpha x.sh", "PRE, POST or HOLD is missing" },
        { AB "SCRIPT DEBUG f PRE alpha x.sh", "STDOUT, STDERR or ALL is missing" },
        { AB "MAXJOBS c 0", "from 1 to" },
        { AB "FINAL f f\nFINAL g g", "only one FINAL node, and f is one" },
        { AB "FINAL f f\nPARENT alpha CHILD f", "f is a FINAL node" },
        { AB "FINAL f f\nRETRY f 2", "f is the FINAL node" },
        { "SPLICE s in\n==in\nFINAL f f", "in, line 1: a splice cannot have a FINAL node" },
        { "SPLICE s in\nRETRY s 1\n==in\nJOB a a", "main, line 2: s is a splice" },
        { "\nINCLUDE nowhere", "main, line 2: cannot open nowhere" },
        { "INCLUDE main", "does main include or splice itself?" },
        { "CONFIG a\nCONFIG b", "only one CONFIG file" },
        { "ENV SET A", "does not set a variable" },
        { "SET_JOB_ATTR A = (", "the value of A" },
        { "SPLICE a in\nSPLICE b in\nCONNECT a b\n==in\nJOB x x\nPIN_IN x 2\nPIN_OUT x 1",
          "only one of the splices has pin 1" },
        { "REJECT", "not to be run" },
        { "PROVISIONER p p", "does not have PROVISIONER" },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error = { 0 };
        AUTO(dag) *dag = try_dag(cases[i][0], &error);

        if (dag != NULL || strstr(error.message, cases[i][1]) == NULL) {
            fail_msg("%s\ngave: %s", cases[i][0], error.message);
        }
    }
}

static void test_lines_come_in_any_order_case_and_ending(void **state)
{
    AUTO(dag) *dag = make_dag("\xef\xbb\xbfparent A \\\r\n# between\r\n  B child C\r\n\r\n"
                              "Retry all_nodes 2 unless-exit 7\r\n// remark\r\nretry B 5\r\n"
                              "job\tA a.sub\r\nJob B \"my b.sub\" noop dir 'x y' Done\r\nJOB C c");

    (void)state;
    assert_parents(dag, "C", "A,B");
    assert_int_equal(node_of(dag, "A")->retries, 2);
    assert_int_equal(node_of(dag, "C")->unless_exit, 7);
    assert_int_equal(node_of(dag, "B")->retries, 5);
    assert_string_equal(node_of(dag, "B")->source->name, "my b.sub");
    assert_string_equal(node_of(dag, "B")->folder, "x y");
    assert_true(node_of(dag, "B")->is_noop && node_of(dag, "B")->is_done);
    assert_int_equal(node_of(dag, "C")->place.line, 10);
}

static void test_other_spellings_of_keywords(void **state)
{
    AUTO(dag) *dag = make_dag("SUBMIT_DESCRIPTION d {\n}\nNODE A d\nPRE-SKIP All-Nodes 4\n"
                              "RETRY A 1 UNLESS_EXIT 5\nabort_dag_on A 2\nNODE-STATUS-FILE s");
    const struct dag_node *node = node_of(dag, "A");

    (void)state;
    assert_non_null(node->source->text);
    assert_int_equal(node->pre_skip, 4);
    assert_int_equal(node->unless_exit, 5);
    assert_int_equal(node->abort_value, 2);
    assert_string_equal(dag->status.path, "s");
}

static void test_variables(void **state)
{
    AUTO(dag) *dag = make_dag("JOB A a\nJOB B b\nFINAL F f\nSERVICE S s\nVARS ALL_NODES all=\"1\"\n"
                              "VARS A q = \"\\\"a\\\\b\\c\\\" 'd'\" +N=\"2\" bare=x e=\"\"");

    (void)state;
    assert_variables(dag, "A", "[e=][bare=x][My.N=2][q=\"a\\b\\c\" 'd'][all=1]");
    assert_variables(dag, "B", "[all=1]");
    assert_variables(dag, "F", "");
    assert_variables(dag, "S", "");
}

static void test_descriptions(void **state)
{
    AUTO(dag) *dag = make_dag("JOB A shared\nJOB B {\n x = 1\n Queue 2\n} DIR d\n"
                              "SUBMIT-DESCRIPTION shared @=end\n}\n@end\nSPLICE s in\n"
                              "==in\nJOB C shared");

    (void)state;
    assert_string_equal(node_of(dag, "A")->source->text, "}\n");
    assert_ptr_equal(node_of(dag, "s+C")->source, node_of(dag, "A")->source);
    assert_false(node_of(dag, "A")->source->has_queue_statement);
    assert_true(node_of(dag, "B")->source->has_queue_statement);
    assert_string_equal(node_of(dag, "B")->folder, "d");
}

static void test_splices_nest_and_keep_their_own_scope(void **state)
{
    AUTO(dag) *dag =
        make_dag("JOB A a\nJOB Z z\nSPLICE s mid DIR d\nPARENT A CHILD s\nPARENT s CHILD Z\n"
                 "PRIORITY ALL_NODES 3\nMAXJOBS s+own 9\nDOT outer\n"
                 "==d/mid\nJOB X x DIR e\nJOB Y y\nSPLICE t low\nPARENT X CHILD t\nINCLUDE more\n"
                 "==d/more\nCATEGORY X own\nMAXJOBS own 2\nCATEGORY Y +all\nDOT inner\n"
                 "==d/low\nJOB L l DIR /abs\nCATEGORY L +all");

    (void)state;
    assert_parents(dag, "s+X", "A");
    assert_parents(dag, "s+Y", "A");
    assert_parents(dag, "s+t+L", "s+X");
    assert_parents(dag, "Z", "s+Y,s+t+L");
    assert_string_equal(node_of(dag, "s+X")->folder, "d/e");
    assert_string_equal(node_of(dag, "s+t+L")->folder, "/abs");
    assert_int_equal(node_of(dag, "s+X")->priority, 0);
    assert_int_equal(node_of(dag, "s+X")->category->most_nodes, 9);
    assert_ptr_equal(node_of(dag, "s+Y")->category, node_of(dag, "s+t+L")->category);
    assert_string_equal(dag->dot.path, "outer");
}

static void test_pins_connect_splices(void **state)
{
    AUTO(dag) *dag = make_dag("SPLICE a in\nSPLICE b in\nCONNECT a b\n==in\nJOB x x\nJOB y y\n"
                              "PIN_OUT y 2\nPIN_OUT x 1\nPIN_IN x 2\nPIN_IN y 1\nPIN_IN y 2");

    (void)state;
    assert_parents(dag, "b+x", "a+y");
    assert_parents(dag, "b+y", "a+x,a+y");
}

static void test_a_layer_takes_its_parents_plus_its_children(void **state)
{
    AUTO_BUFFER text = { 0 };

    (void)state;
    buffer_add_text(&text, "SPLICE a in\nSPLICE b in\nPARENT a CHILD b\n==in\n");
    for (int i = 0; i < 5000; i++) {
        buffer_printf(&text, "JOB n%d x\n", i);
    }

    AUTO(dag) *dag = make_dag(text.data);

    assert_int_equal(dag->links.count, 10000);
    assert_int_equal(dag_parents(dag, dag_above(dag, 9999).items[0]).count, 5000);
}

static void test_rescue_file_as_htcondor_writes_it(void **state)
{
    AUTO(dag) *dag = make_dag("JOB A a\nJOB B b\nRETRY B 5\n==rescue\n"
                              "# Rescue DAG version: 2.0.1 (partial)\n#   B,<ENDLIST>\n\nDONE A\n"
                              "DONE gone\nDONE _condor_join_node1\nRETRY B 1 UNLESS-EXIT 3\n"
                              "==wrong\nJOB C c");
    struct error error;

    (void)state;
    assert_int_equal(dag_read_rescue(&in_memory, dag, "rescue", &error), 0);
    assert_true(node_of(dag, "A")->is_done && !node_of(dag, "B")->is_done);
    assert_int_equal(node_of(dag, "B")->retries, 1);
    assert_non_null(strstr(last_warning.message, "rescue, line 5: the DAG has no node gone"));
    assert_int_equal(dag_read_rescue(&in_memory, dag, "wrong", &error), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mistakes_name_their_line_and_cause),
        cmocka_unit_test(test_lines_come_in_any_order_case_and_ending),
        cmocka_unit_test(test_other_spellings_of_keywords),
        cmocka_unit_test(test_variables),
        cmocka_unit_test(test_descriptions),
        cmocka_unit_test(test_splices_nest_and_keep_their_own_scope),
        cmocka_unit_test(test_pins_connect_splices),
        cmocka_unit_test(test_a_layer_takes_its_parents_plus_its_children),
        cmocka_unit_test(test_rescue_file_as_htcondor_writes_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
