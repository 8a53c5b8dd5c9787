/* knob_table.c - every setting that Kuntur acts on. docs/configuration.md has a row for each, and a
 * test compares the two. The first row that fits a name wins. */
#include "lib/config/knob.h"

#define ROW(kind, name_, value_, ...)                                                              \
    {                                                                                              \
        .type = (kind), .name = (name_), .value = (value_), __VA_ARGS__                            \
    }

/* Each takes the name and the default, a number also its range, and then the help. Further fields
 * of the row may follow that. */
#define TEXT(name, value, ...) ROW(KNOB_TEXT, name, value, .help = __VA_ARGS__)
#define BOOLEAN(name, value, ...) ROW(KNOB_BOOLEAN, name, value, .help = __VA_ARGS__)
#define EXPRESSION(name, value, ...) ROW(KNOB_EXPRESSION, name, value, .help = __VA_ARGS__)
#define INTEGER(name, value, from, to, ...)                                                        \
    ROW(KNOB_INTEGER, name, value, .lowest = (from), .highest = (to), .help = __VA_ARGS__)
#define REAL(name, value, from, to, ...)                                                           \
    ROW(KNOB_REAL, name, value, .lowest = (from), .highest = (to), .help = __VA_ARGS__)
/* Its help says why no setting is needed. */
#define NEEDLESS(name, value, ...) ROW(KNOB_NEEDLESS, name, value, .help = __VA_ARGS__)

#define MANY INT32_MAX
#define NO_WAIT "a change is acted on at once, so there is no wait to tune"
#define NO_THROTTLE "work is batched under load by itself"
#define ALWAYS_SECURE "every connection is authenticated, and encrypted if it is over TCP"
#define BESIDE "programs find each other beside themselves"

const struct knob knob_table[] = {
    /* Reading the configuration */
    TEXT("LOCAL_CONFIG_DIR", NULL,
         "folders whose files are read after the first file, in order of name",
         .home_value = "$(LOCAL_DIR)/config.d"),
    TEXT("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", NULL,
         "names in those folders to pass over, in place of the usual hidden files, backups and "
         "scripts"),
    TEXT("LOCAL_CONFIG_FILE", NULL,
         "files to read after those folders, or one command followed by a bar"),
    BOOLEAN("REQUIRE_LOCAL_CONFIG_FILE", "true",
            "whether it is an error for one of those files to be missing"),
    TEXT("USER_CONFIG_FILE", "user_config",
         "a user's own file, read last; a relative name is beneath ~/.condor"),

    /* The host and its folders */
    BOOLEAN("PERSONAL_POOL", "$EVAL(!$(CondorIsAdmin))",
            "run everything as whoever started the pool, and serve that user alone",
            .home_value = "true"),
    TEXT("CONDOR_IDS", NULL,
         "UID.GID that a system pool's daemons run as, in place of the account condor"),
    TEXT("LOCAL_DIR", "/var/lib/condor", "the folder beneath which the others lie",
         .home_value = "$(USER_HOME)/.kuntur"),
    TEXT("LOG", "$(LOCAL_DIR)/log", "the folder of the daemons' logs"),
    TEXT("SPOOL", "$(LOCAL_DIR)/spool", "the folder of the queue and the history"),
    TEXT("EXECUTE", "$(LOCAL_DIR)/execute", "the folder of running jobs' scratch folders"),
    TEXT("RUN", "$(LOCAL_DIR)/run", "the folder of the sockets that local commands use"),
    TEXT("LOCK", "$(LOCAL_DIR)/lock", "the folder of lock files"),
    TEXT("MASTER_LOG", "$(LOG)/MasterLog", "the master's log"),
    TEXT("COLLECTOR_LOG", "$(LOG)/CollectorLog", "the collector's log"),
    TEXT("NEGOTIATOR_LOG", "$(LOG)/NegotiatorLog", "the negotiator's log"),
    TEXT("SCHEDD_LOG", "$(LOG)/SchedLog", "the schedd's log"),
    TEXT("SHADOW_LOG", "$(LOG)/ShadowLog", "the shadows' log"),
    TEXT("STARTD_LOG", "$(LOG)/StartLog", "the startd's log"),
    TEXT("STARTER_LOG", "$(LOG)/StarterLog", "the starters' log"),
    TEXT("UID_DOMAIN", "$(FULL_HOSTNAME)",
         "the hosts on which an account's name means the same person"),
    TEXT("FILESYSTEM_DOMAIN", "$(FULL_HOSTNAME)", "the hosts that share users' files"),

    /* The network */
    TEXT("CONDOR_HOST", "$(FULL_HOSTNAME)", "the pool's central manager",
         .home_value = "127.0.0.1"),
    TEXT("COLLECTOR_HOST", "$(CONDOR_HOST)",
         "HOST[:PORT] of the collector; port 0 takes a free one", .home_value = "127.0.0.1:0"),
    INTEGER("COLLECTOR_PORT", "9618", 0, 65535,
            "the collector's port, if COLLECTOR_HOST names none"),
    INTEGER("SHARED_PORT_PORT", "$(COLLECTOR_PORT)", 0, 65535,
            "the one TCP port that this host listens on"),
    TEXT("COLLECTOR_ADDRESS_FILE", "$(LOG)/.collector_address",
         "where the collector's address is published"),
    TEXT("NETWORK_INTERFACE", "*", "the address or interface by which this host is known",
         .home_value = "127.0.0.1"),
    BOOLEAN("BIND_ALL_INTERFACES", "true", "listen on every interface, not only that one",
            .home_value = "false"),
    TEXT("ENABLE_IPV4", "auto", "whether IPv4 is used", .choices = "true, false, auto"),
    TEXT("ENABLE_IPV6", "auto", "whether IPv6 is used", .choices = "true, false, auto"),
    TEXT("NETWORK_HOSTNAME", NULL, "this host's name, in place of the kernel's"),
    TEXT("DEFAULT_DOMAIN_NAME", NULL, "added to a host name that has no dot"),

    /* Security */
    TEXT("TRUST_DOMAIN", "$(UID_DOMAIN)", "the issuer named in the pool's tokens"),
    TEXT("SEC_PASSWORD_DIRECTORY", "$(LOCAL_DIR)/passwords.d", "the folder of signing keys"),
    TEXT("SEC_TOKEN_POOL_SIGNING_KEY_FILE", "$(SEC_PASSWORD_DIRECTORY)/POOL",
         "the pool's signing key"),
    TEXT("SEC_TOKEN_SYSTEM_DIRECTORY", "$(LOCAL_DIR)/tokens.d",
         "the folder of the daemons' tokens"),
    TEXT("SEC_TOKEN_DIRECTORY", "$(USER_HOME)/.condor/tokens.d", "the folder of a user's tokens"),
    TEXT("SEC_DEFAULT_AUTHENTICATION_METHODS", "FS, IDTOKENS",
         "how commands may prove who runs them"),
    TEXT("SEC_<level>_AUTHENTICATION_METHODS", NULL, "the same for one access level"),
    TEXT("ALLOW_<level>", NULL, "who has that access level"),
    TEXT("DENY_<level>", NULL, "who never has it"),
    TEXT("QUEUE_SUPER_USERS", "root, condor", "who may act on everyone's jobs"),
    TEXT("SERVICE_ACCOUNTS", NULL, "accounts below MIN_JOB_UID that may own jobs"),
    INTEGER("MIN_JOB_UID", "1000", 1, MANY, "the lowest uid of an ordinary account"),

    /* The master */
    TEXT("DAEMON_LIST", "MASTER, COLLECTOR, NEGOTIATOR, SCHEDD, STARTD",
         "the daemons of this host; a list that extends itself starts from MASTER alone",
         .referred_value = "MASTER",
         .items = "MASTER, COLLECTOR, NEGOTIATOR, SCHEDD, STARTD, SHARED_PORT"),
    TEXT("MASTER_NAME", NULL, "the master's name, if not the host's"),
    INTEGER("MASTER_BACKOFF_CONSTANT", "9", 0, MANY,
            "seconds in every wait before restarting a daemon that keeps dying"),
    REAL("MASTER_BACKOFF_FACTOR", "2.0", 0, MANY,
         "how the rest of that wait grows with each death"),
    INTEGER("MASTER_BACKOFF_CEILING", "3600", 1, MANY, "the longest such wait, in seconds"),
    INTEGER("MASTER_RECOVER_FACTOR", "300", 1, MANY,
            "seconds of life after which a daemon's deaths are forgotten"),
    INTEGER("SHUTDOWN_GRACEFUL_TIMEOUT", "1800", 0, MANY,
            "seconds before a graceful shutdown becomes a fast one"),
    INTEGER("SHUTDOWN_FAST_TIMEOUT", "300", 0, MANY,
            "seconds before a fast shutdown kills what is left"),

    /* The collector and the negotiator */
    INTEGER("UPDATE_INTERVAL", "300", 1, MANY,
            "the most seconds between a daemon's updates of its ads"),
    INTEGER("CLASSAD_LIFETIME", "900", 1, MANY,
            "seconds that the collector keeps an ad that is not renewed"),
    INTEGER("NEGOTIATOR_INTERVAL", "60", 1, MANY,
            "the most seconds between two passes of matching"),
    BOOLEAN("NEGOTIATOR_UPDATE_AFTER_CYCLE", "false", "send the negotiator's ad after every cycle"),
    EXPRESSION("NEGOTIATOR_PRE_JOB_RANK", NULL, "orders slots before the job's own Rank does"),
    EXPRESSION("NEGOTIATOR_POST_JOB_RANK", NULL, "orders slots that the job ranks alike"),

    /* The schedd */
    TEXT("SCHEDD_NAME", NULL, "the schedd's name, if not the host's"),
    INTEGER("MAX_JOBS_PER_SUBMISSION", "10000000", 0, MANY, "the most jobs in one submit"),
    INTEGER("MAX_JOBS_PER_OWNER", "10000000", 0, MANY,
            "the most jobs that one user may have queued"),
    INTEGER("MAX_JOBS_RUNNING", "10000", 0, MANY, "the most jobs that run at once"),
    INTEGER("JOB_DEFAULT_LEASE_DURATION", "2400", 0, MANY,
            "seconds that a job runs on without hearing from its schedd"),
    INTEGER("MAX_HISTORY_LOG", "1073741824", 0, INT64_MAX,
            "bytes in one file of the history; 0 for no limit"),
    INTEGER("MAX_HISTORY_ROTATIONS", "2", 0, MANY, "how many full files of the history are kept"),
    TEXT("EXTENDED_SUBMIT_COMMANDS", NULL,
         "the site's own submit commands, as an ad of names and sample values"),

    /* The startd */
    TEXT("STARTD_NAME", NULL, "the startd's name, if not the host's"),
    EXPRESSION("NUM_CPUS", NULL, "cores to offer, in place of those found",
               .referred_value = "$(DETECTED_CPUS_LIMIT)"),
    EXPRESSION("MEMORY", NULL, "MB of memory to offer, in place of that found",
               .referred_value = "$(DETECTED_MEMORY)"),
    BOOLEAN("COUNT_HYPERTHREAD_CPUS", "true", "count each hardware thread as a core"),
    INTEGER("RESERVED_MEMORY", "0", 0, MANY, "MB of memory kept from jobs"),
    INTEGER("RESERVED_DISK", "0", 0, MANY, "MB of disk kept from jobs"),
    INTEGER("NUM_SLOTS", NULL, 0, MANY, "divide the machine into this many equal static slots"),
    TEXT("SLOT_TYPE_<n>", NULL, "the resources of each slot of that type, from 1 to 100"),
    INTEGER("NUM_SLOTS_TYPE_<n>", NULL, 0, MANY, "how many slots of that type there are"),
    BOOLEAN("SLOT_TYPE_<n>_PARTITIONABLE", "false",
            "whether jobs carve their own slots out of them"),
    BOOLEAN("ASSIGN_CPU_AFFINITY", "false", "bind each job to the cores of its slot"),
    EXPRESSION("START", "True", "which jobs this machine takes"),
    TEXT("STARTD_ATTRS", NULL,
         "macros to publish in every slot's ad; SLOT<n>_NAME gives one slot its own value"),
    TEXT("SLOT<n>_STARTD_ATTRS", NULL, "further macros to publish in that slot's ad"),
    EXPRESSION("MODIFY_REQUEST_EXPR_REQUESTCPUS", "quantize(RequestCpus, {1})",
               "the cores that a dynamic slot gets"),
    EXPRESSION("MODIFY_REQUEST_EXPR_REQUESTMEMORY", "quantize(RequestMemory, {128})",
               "the memory that it gets"),
    EXPRESSION("MODIFY_REQUEST_EXPR_REQUESTDISK", "quantize(RequestDisk, {1024})",
               "the disk that it gets"),
    INTEGER("CLAIM_WORKLIFE", "1200", -1, MANY,
            "seconds after which a claim takes no further job; -1 for never"),
    EXPRESSION("MachineMaxVacateTime", "$(MaxVacateTime)",
               "seconds that a job has to stop before it is killed"),

    /* condor_submit */
    TEXT("SUBMIT_ATTRS", NULL, "macros to put into every job's ad"),
    TEXT("SUBMIT_EXPRS", NULL, "more of them, under the older name"),
    EXPRESSION("JOB_DEFAULT_REQUESTCPUS", "1", "request_cpus, if a job gives none"),
    TEXT("JOB_DEFAULT_REQUESTMEMORY", "128", "request_memory, if a job gives none"),
    TEXT("JOB_DEFAULT_REQUESTDISK", "DiskUsage", "request_disk, if a job gives none"),
    TEXT("JOB_DEFAULT_NOTIFICATION", "NEVER", "notification, if a job gives none",
         .choices = "never, always, complete, error, start"),
    INTEGER("DEFAULT_JOB_MAX_RETRIES", "2", 0, MANY,
            "max_retries, for a job that asks for retries without it"),
    TEXT("DEFAULT_UNIVERSE", NULL, "universe, if a job gives none, in place of vanilla"),
    EXPRESSION("DEFAULT_RANK", NULL, "rank, if a job gives none"),
    EXPRESSION("DEFAULT_RANK_VANILLA", NULL, "the same for vanilla jobs alone"),
    EXPRESSION("APPEND_RANK", NULL, "added to every job's rank"),
    EXPRESSION("APPEND_RANK_VANILLA", NULL, "the same for vanilla jobs alone"),
    EXPRESSION("APPEND_REQUIREMENTS", NULL, "joined to every job's requirements"),
    EXPRESSION("APPEND_REQ_VANILLA", NULL, "the same for vanilla jobs alone"),
    TEXT("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES", NULL, "should_transfer_files, if a job gives none",
         .choices = "yes, no, if_needed"),
    TEXT("SUBMIT_REQUEST_MISSING_UNITS", NULL,
         "warn or error, for a request of memory or disk with no unit"),
    BOOLEAN("SUBMIT_SKIP_FILECHECKS", "true",
            "do not check that a job's files can be read and written"),
    BOOLEAN("SUBMIT_ALLOW_GETENV", "true", "allow getenv = true"),
    BOOLEAN("SUBMIT_GENERATE_CUSTOM_RESOURCE_REQUIREMENTS", "true",
            "add a requirement for each request_NAME"),
    INTEGER("SUBMIT_MAX_PROCS_IN_CLUSTER", "0", 0, MANY,
            "the most jobs in one cluster; 0 for no limit"),
    BOOLEAN("WARN_ON_UNUSED_SUBMIT_FILE_MACROS", "true", "warn of a line that nothing reads"),
    TEXT("SUBMIT_TEMPLATE_NAMES", NULL, "the templates that submit files may use"),
    TEXT("SUBMIT_TEMPLATE_<name>", NULL, "the lines of one such template"),
    TEXT("NICE_USER_ACCOUNTING_GROUP_NAME", "nice-user",
         "the accounting group of jobs with nice_user"),
    TEXT("CONTAINER_SHARED_FS", "/cvmfs", "folders whose container images need no transfer"),
    TEXT("JAVA", NULL, "the program that runs java jobs"),
    TEXT("JAVA_EXTRA_ARGUMENTS", NULL, "its first arguments"),

    /* Other commands */
    INTEGER("TOOL_TIMEOUT", "60", 1, MANY / 1000, "seconds that a command waits for a daemon"),
    BOOLEAN("CONDOR_Q_ONLY_MY_JOBS", "true",
            "condor_q shows only the caller's jobs unless told otherwise"),
    BOOLEAN("CONDOR_Q_DASH_BATCH_IS_DEFAULT", "true",
            "condor_q shows one line a batch unless told otherwise"),

    /* Accepted, with no need to set them */
    NEEDLESS("NEGOTIATOR_CYCLE_DELAY", NULL, NO_WAIT),
    NEEDLESS("NEGOTIATOR_MIN_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("NEGOTIATOR_UPDATE_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("SCHEDD_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("SCHEDD_MIN_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("SCHEDD_INTERVAL_TIMESLICE", NULL, NO_WAIT),
    NEEDLESS("MASTER_UPDATE_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("COLLECTOR_UPDATE_INTERVAL", NULL, NO_WAIT),
    NEEDLESS("UPDATE_OFFSET", NULL, NO_WAIT),
    NEEDLESS("JOB_START_COUNT", NULL, NO_THROTTLE),
    NEEDLESS("JOB_STOP_COUNT", NULL, NO_THROTTLE),
    NEEDLESS("JOB_IS_FINISHED_COUNT", NULL, NO_THROTTLE),
    NEEDLESS("JOB_IS_FINISHED_INTERVAL", NULL, NO_THROTTLE),
    NEEDLESS("NEGOTIATOR_MAX_TIME_PER_<name>", NULL, "the negotiator never waits for a schedd"),
    NEEDLESS("CLAIM_PARTITIONABLE_LEFTOVERS", NULL, "one pass places as many jobs as fit"),
    NEEDLESS("USE_SHARED_PORT", NULL, "a host always listens on one port"),
    NEEDLESS("UPDATE_COLLECTOR_WITH_TCP", NULL, "daemons use only TCP"),
    NEEDLESS("WANT_UDP_COMMAND_SOCKET", NULL, "daemons use only TCP"),
    NEEDLESS("SEC_<name>_AUTHENTICATION", NULL, ALWAYS_SECURE),
    NEEDLESS("SEC_<name>_ENCRYPTION", NULL, ALWAYS_SECURE),
    NEEDLESS("SEC_<name>_INTEGRITY", NULL, ALWAYS_SECURE),
    NEEDLESS("SEC_<name>_NEGOTIATION", NULL, ALWAYS_SECURE),
    NEEDLESS("RELEASE_DIR", "$(PROGRAM_DIR)/..", BESIDE),
    NEEDLESS("BIN", "$(PROGRAM_DIR)", BESIDE),
    NEEDLESS("SBIN", "$(PROGRAM_DIR)", BESIDE),
    NEEDLESS("LIBEXEC", "$(PROGRAM_DIR)", BESIDE),
    NEEDLESS("LIB", "$(RELEASE_DIR)/lib", BESIDE),
    NEEDLESS("ETC", "$(CONFIG_ROOT)", "only other macros read it"),
};

const size_t knob_count = COUNT_OF(knob_table);
