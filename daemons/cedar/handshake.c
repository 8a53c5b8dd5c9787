#include "daemons/cedar/handshake.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>

#include "daemons/cedar/commands.h"
#include "daemons/cedar/fields.h"
#include "daemons/cedar/secrets.h"
#include "lib/base/text.h"
#include "lib/base/unique_id.h"
#include "lib/base/version.h"

#define AUTO_WRITER __attribute__((cleanup(writer_release))) struct writer

enum {
    DC_AUTHENTICATE = 60010,
    METHOD_FS = 1 << 2,
    METHOD_TOKEN = 1 << 11,
    PROOF_GOOD = 0,
    PROOF_BAD = -1,
    CHALLENGE_BYTES = 256,
    LONGEST_NAME = 1023,
};

/* Takes the message that is due. */
typedef enum handshake_step stage_fn(struct handshake *handshake, const struct terms *terms,
                                     struct reader *reader, struct error *error);

struct handshake {
    stage_fn *stage; /* NULL while no message is due */
    struct buffer received;
    struct buffer sent;
    size_t read_bytes; /* of `received`, which has made whole packets */
    size_t told_bytes; /* of `sent`, which has been handed out */
    struct buffer message;

    EVP_PKEY *own_half;
    char *other_half;
    unsigned tried;       /* methods */
    struct error setback; /* why the last of those failed */
    char *folder;
    unsigned char expected_mac[TOKEN_MAC_BYTES];
    struct introduction result;
};

static stage_fn take_methods;

static void writer_release(struct writer *writer)
{
    buffer_release(&writer->bytes);
}

static void say(struct handshake *handshake, const struct writer *writer)
{
    packet_add(NULL, writer->bytes.data, writer->bytes.length, true, &handshake->sent);
}

static void say_integer(struct handshake *handshake, int64_t integer)
{
    AUTO_WRITER writer = { 0 };

    write_integer(&writer, integer);
    say(handshake, &writer);
}

static enum handshake_step await(struct handshake *handshake, stage_fn *stage)
{
    handshake->stage = stage;
    return HANDSHAKE_WANTS_BYTES;
}

static void digest(const struct buffer *transcript, struct cipher_way *way)
{
    ASSERT(EVP_Digest(transcript->data, transcript->length, way->transcript, NULL, EVP_sha256(),
                      NULL));
}

static enum handshake_step conclude(struct handshake *handshake, struct error *error)
{
    struct cipher *cipher = &handshake->result.cipher;

    if (exchange_finish(handshake->own_half, handshake->other_half, cipher->key, error) < 0) {
        return HANDSHAKE_FAILED;
    }
    say_integer(handshake, 0); /* no key of the older kind follows */
    digest(&handshake->sent, &cipher->sent);
    digest(&handshake->received, &cipher->received);
    return HANDSHAKE_DONE;
}

static enum handshake_step take_folder_news(struct handshake *handshake, const struct terms *terms,
                                            struct reader *reader, struct error *error)
{
    (void)terms;
    (void)error;
    if (read_integer(reader) == PROOF_GOOD) {
        return HANDSHAKE_WANTS_OWNER;
    }
    error_set(&handshake->setback, "it could not make %s (FS_LOCAL_DIR)", handshake->folder);
    say_integer(handshake, PROOF_BAD);
    return await(handshake, take_methods);
}

static enum handshake_step ask_for_folder(struct handshake *handshake, const struct terms *terms)
{
    AUTO_WRITER writer = { 0 };

    handshake->folder = xasprintf("%s/FS_%s", terms->proof_folder, unique_id_new().text);
    write_text(&writer, handshake->folder);
    say(handshake, &writer);
    return await(handshake, take_folder_news);
}

static const void *read_counted(struct reader *reader, size_t count)
{
    return read_integer(reader) == (int64_t)count ? read_bytes(reader, count) : NULL;
}

static void write_counted(struct writer *writer, const void *bytes, size_t count)
{
    write_integer(writer, (int64_t)count);
    buffer_add(&writer->bytes, bytes, count);
}

static const char *read_name(struct reader *reader)
{
    (void)read_integer(reader); /* its length */
    return read_text(reader);
}

static void write_name(struct writer *writer, const char *name)
{
    write_integer(writer, (int64_t)strlen(name));
    write_text(writer, name);
}

static enum handshake_step take_token_proof(struct handshake *handshake, const struct terms *terms,
                                            struct reader *reader, struct error *error)
{
    struct proof *proof = &handshake->result.proof;

    (void)terms;
    if (read_integer(reader) != PROOF_GOOD || proof->token == NULL) {
        if (proof->token != NULL) {
            error_set(&handshake->setback, "its token was not signed with this pool's key");
        }
        token_free(TAKE(proof->token));
        return await(handshake, take_methods);
    }
    (void)read_name(reader);
    (void)read_counted(reader, CHALLENGE_BYTES);

    const void *mac = read_counted(reader, TOKEN_MAC_BYTES);

    if (mac == NULL || CRYPTO_memcmp(mac, handshake->expected_mac, TOKEN_MAC_BYTES) != 0) {
        return error_set(error, "it does not hold the token that it named");
    }
    return conclude(handshake, error);
}

/* Proves that we know the token's secret, and works out how the caller is to prove the same. */
static void write_challenge(struct handshake *handshake, const char *name, const void *theirs,
                            struct writer *writer)
{
    const struct token *token = handshake->result.proof.token;
    AUTO_FREE char *own_name = xasprintf("condor@%s", token_get(token, "iss", ""));
    unsigned char ours[CHALLENGE_BYTES];
    unsigned char mac[TOKEN_MAC_BYTES];
    AUTO_BUFFER said = { 0 };
    AUTO_BUFFER expected = { 0 };

    ASSERT(RAND_bytes(ours, sizeof(ours)) == 1);
    buffer_printf(&said, "%s %s", name, own_name);
    buffer_add_char(&said, '\0');
    buffer_add(&said, theirs, CHALLENGE_BYTES);
    buffer_add(&said, ours, CHALLENGE_BYTES);
    token_mac(token, &said, mac);

    buffer_add(&expected, name, strlen(name) + 1);
    buffer_add(&expected, ours, CHALLENGE_BYTES);
    token_mac(token, &expected, handshake->expected_mac);

    write_integer(writer, PROOF_GOOD);
    write_name(writer, name);
    write_name(writer, own_name);
    write_counted(writer, theirs, CHALLENGE_BYTES);
    write_counted(writer, ours, CHALLENGE_BYTES);
    write_counted(writer, mac, sizeof(mac));
}

static void write_no_challenge(struct writer *writer)
{
    write_integer(writer, PROOF_BAD);
    write_name(writer, "");
    write_name(writer, "");
    for (int i = 0; i < 3; i++) {
        write_counted(writer, "", 0);
    }
}

/* The name that the caller states only goes into the proofs. Who they are comes from the token. */
static enum handshake_step take_token(struct handshake *handshake, const struct terms *terms,
                                      struct reader *reader, struct error *error)
{
    const bool has_token = read_integer(reader) == PROOF_GOOD;
    const char *name = read_name(reader);
    const char *identity = read_text(reader);
    const void *challenge = read_counted(reader, CHALLENGE_BYTES);
    struct proof *proof = &handshake->result.proof;
    AUTO_WRITER writer = { 0 };

    (void)error;
    if (!has_token || challenge == NULL || strlen(name) > LONGEST_NAME || terms->key == NULL) {
        error_set(&handshake->setback, "it has no token of this pool");
    } else {
        proof->token = token_from_identity(terms->key, identity, &handshake->setback);
    }
    if (proof->token != NULL) {
        write_challenge(handshake, name, challenge, &writer);
    } else {
        write_no_challenge(&writer);
    }
    say(handshake, &writer);
    return await(handshake, take_token_proof);
}

static enum handshake_step take_methods(struct handshake *handshake, const struct terms *terms,
                                        struct reader *reader, struct error *error)
{
    const unsigned offered =
        (terms->proof_folder ? METHOD_FS : 0) | (terms->key ? METHOD_TOKEN : 0);
    const unsigned possible = (unsigned)read_integer(reader) & offered & ~handshake->tried;
    const unsigned method = (possible & METHOD_FS) != 0 ? METHOD_FS : possible;

    handshake->tried |= method;
    say_integer(handshake, method);
    if (method == 0) {
        *error = handshake->setback;
        return HANDSHAKE_FAILED;
    }
    return method == METHOD_FS && terms->proof_folder != NULL ? ask_for_folder(handshake, terms)
                                                              : await(handshake, take_token);
}

static struct value constant_in(const struct classad *ad, const char *name, enum value_type type)
{
    const struct expr *expr = classad_lookup(ad, name);
    struct value value;

    return expr && expr_is_literal(expr, &value) && value.type == type ? value : value_undefined();
}

static void describe_keys(const struct signing_key *chain, struct classad *policy)
{
    AUTO_BUFFER names = { 0 };

    classad_set_string(policy, "TrustDomain", chain->issuer);
    for (const struct signing_key *key = chain; key != NULL; key = key->next) {
        buffer_printf(&names, "%s%s", key == chain ? "" : ",", key->name);
    }
    classad_set_string(policy, "IssuerKeys", names.data);
}

static void state_policy(struct handshake *handshake, const struct terms *terms)
{
    AUTO_FREE char *half = exchange_offer(handshake->own_half);
    const char *methods = terms->proof_folder ? "FS,TOKEN" : "TOKEN";
    const char *const settings[][2] = {
        { "Enact", "YES" },          { "Authentication", "YES" },
        { "Encryption", "YES" },     { "Integrity", "YES" },
        { "AuthMethods", methods },  { "AuthMethodsList", methods },
        { "CryptoMethods", "AES" },  { "ECDHPublicKey", half },
        { "SessionDuration", "60" }, { "RemoteVersion", CONDOR_VERSION },
    };
    AUTO(classad) *policy = classad_new();
    AUTO_WRITER writer = { 0 };

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        classad_set_string(policy, settings[i][0], settings[i][1]);
    }
    classad_set_boolean(policy, "AuthRequired", true);
    if (terms->key != NULL) {
        describe_keys(terms->key, policy);
    }
    write_ad(&writer, policy);
    say(handshake, &writer);
}

static enum handshake_step take_request(struct handshake *handshake, const struct terms *terms,
                                        struct reader *reader, struct error *error)
{
    handshake->result.command = read_integer(reader);
    if (handshake->result.command != DC_AUTHENTICATE) {
        return error_set(error, "it does not offer to authenticate");
    }

    AUTO(classad) *request = read_ad(reader);
    struct value command = constant_in(request, "Command", VALUE_INTEGER);
    const struct value half = constant_in(request, "ECDHPublicKey", VALUE_STRING);

    /* It only asks leave to send that one in a datagram, as condor_release does its RESCHEDULE
     * whatever our address says. Nobody will read that, so the asking counts for the command. */
    if (command.type == VALUE_INTEGER && command.integer == DC_AUTHENTICATE) {
        command = constant_in(request, "AuthCommand", VALUE_INTEGER);
    }
    if (command.type == VALUE_INTEGER) {
        handshake->result.command = command.integer;
    }
    if (half.type != VALUE_STRING) {
        return error_set(error, "it offers no key exchange: it resumes a session, or is too old");
    }
    handshake->other_half = xstrdup(half.string);
    handshake->own_half = exchange_begin();
    state_policy(handshake, terms);
    return await(handshake, take_methods);
}

struct handshake *handshake_new(void)
{
    struct handshake *handshake = NEW(struct handshake);

    handshake->stage = take_request;
    handshake->result = (struct introduction){ .command = -1, .proof.uid = (uid_t)-1 };
    error_set(&handshake->setback, "it can use neither FS, from this host, nor a token");
    return handshake;
}

void handshake_free(struct handshake *handshake)
{
    if (handshake == NULL) {
        return;
    }
    buffer_release(&handshake->received);
    buffer_release(&handshake->sent);
    buffer_release(&handshake->message);
    EVP_PKEY_free(handshake->own_half);
    free(handshake->other_half);
    free(handshake->folder);
    token_free(handshake->result.proof.token);
    explicit_bzero(handshake, sizeof(*handshake));
    free(handshake);
}

static enum handshake_step take_packets(struct handshake *handshake, const struct terms *terms,
                                        struct error *error)
{
    enum handshake_step step = HANDSHAKE_WANTS_BYTES;

    while (step == HANDSHAKE_WANTS_BYTES) {
        const unsigned char *packet =
            (const unsigned char *)buffer_text(&handshake->received) + handshake->read_bytes;
        const size_t unread = handshake->received.length - handshake->read_bytes;
        const size_t length = packet_length(packet, unread);

        if (length == SIZE_MAX) {
            return error_set(error, "it sent a packet that is malformed");
        }
        if (handshake->read_bytes + length > HANDSHAKE_LIMIT_BYTES) {
            return error_set(error, "its handshake is over the limit of %d bytes",
                             HANDSHAKE_LIMIT_BYTES);
        }
        if (length > unread) {
            return step;
        }
        handshake->read_bytes += length;
        if (packet_open(NULL, packet, length, &handshake->message, error) > 0) {
            struct reader reader = reader_of(&handshake->message, false);

            step = TAKE(handshake->stage)(handshake, terms, &reader, error);
            step = reader_check(&reader, error) < 0 ? HANDSHAKE_FAILED : step;
            buffer_truncate(&handshake->message, 0);
        }
    }
    if (step != HANDSHAKE_FAILED && handshake->read_bytes < handshake->received.length) {
        return error_set(error, "it spoke out of turn");
    }
    return step;
}

static enum handshake_step report(struct handshake *handshake, enum handshake_step step,
                                  struct buffer *out, struct error *error)
{
    buffer_add(out, buffer_text(&handshake->sent) + handshake->told_bytes,
               handshake->sent.length - handshake->told_bytes);
    handshake->told_bytes = handshake->sent.length;
    if (step == HANDSHAKE_FAILED && handshake->result.command >= 0) {
        AUTO_FREE char *name = cedar_command_name(handshake->result.command);

        error_prefix(error, "HTCondor's command %s", name);
    }
    return step;
}

enum handshake_step handshake_read(struct handshake *handshake, const struct terms *terms,
                                   const void *bytes, size_t length, struct buffer *out,
                                   struct error *error)
{
    ASSERT(handshake->stage != NULL);
    buffer_add(&handshake->received, bytes, length);
    return report(handshake, take_packets(handshake, terms, error), out, error);
}

enum handshake_step handshake_take_owner(struct handshake *handshake, uid_t uid,
                                         const struct error *failure, struct buffer *out,
                                         struct error *error)
{
    say_integer(handshake, failure ? PROOF_BAD : PROOF_GOOD);
    if (failure != NULL) {
        handshake->setback = *failure;
        return report(handshake, await(handshake, take_methods), out, error);
    }
    handshake->result.proof.uid = uid;
    return report(handshake, conclude(handshake, error), out, error);
}

const char *handshake_folder(const struct handshake *handshake)
{
    return handshake->folder;
}

struct introduction handshake_take_result(struct handshake *handshake)
{
    const struct introduction result = handshake->result;

    handshake->result.proof.token = NULL;
    return result;
}

/* A program shows its user any ReturnCode but the one that lets it in. It would resume the session
 * for each of the ValidCommands, so those are only DC_NOP, which no tool sends by itself. */
void handshake_add_verdict(struct cipher *cipher, const char *user, const char *refusal,
                           struct buffer *out)
{
    AUTO(classad) *verdict = classad_new();
    AUTO_FREE char *code = refusal ? xasprintf("DENIED: %s", refusal) : xstrdup("AUTHORIZED");
    AUTO_WRITER writer = { .is_sealed = true };

    classad_set_string(verdict, "ReturnCode", code);
    classad_set_string(verdict, "User", user);
    classad_set_string(verdict, "Sid", "kuntur");
    classad_set_string(verdict, "ValidCommands", "60011");
    classad_set_boolean(verdict, "TriedAuthentication", true);
    write_ad(&writer, verdict);
    packet_add(cipher, writer.bytes.data, writer.bytes.length, true, out);
}
