"""N-grams and locality-sensitive hashing."""

from conformance import FLOAT8, WHOLE_BYTE, case


@case(include_all=[False, True], seeds=12)
def skip_gram(g, include_all):
    words = [g.choice("a", "quick", "dart", "naïve") + str(i) for i in range(g.int(1, 8))]
    sentence = "".join(word + g.choice(" ", " ", "\t ", "\n") for word in words)
    x = g.input("string", data=[g.choice(sentence, sentence.strip())])
    options = {"ngram_size": g.int(1, 4), "max_skip_size": g.int(0, 3)}
    g.op("SKIP_GRAM", [x], include_all_ngrams=include_all, **options)


@case(seeds=1)
def skip_gram_after_a_leading_space(g):  # Upstream drops the first word.
    g.op("SKIP_GRAM", [g.input("string", data=[" one two three"])], ngram_size=2)
    g.expect(["one two", "two three"])


@case(seeds=1)
def skip_gram_follows_no_dead_ends(g):
    sentence = " ".join(["word"] * 100)
    g.op("SKIP_GRAM", [g.input("string", data=[sentence])], ngram_size=100, max_skip_size=100)
    g.expect([sentence])


@case(seeds=1)
def skip_gram_of_no_words(g):
    g.op("SKIP_GRAM", [g.input("string", data=["a"])], ngram_size=0)
    g.rejects("ngram_size 0 must be positive")


def project(g, x, kind):
    seeds = g.const("float32", [g.int(2, 4), g.int(6, 12)])
    weights = [g.input("float32", x.shape[:1])] if g.chance() else []
    g.op("LSH_PROJECTION", [seeds, x, *weights], g.result("int32"), type=kind)


@case(dtype=[*WHOLE_BYTE, "string"], kind=["SPARSE", "DENSE"], seeds=1)
def lsh_projection(g, dtype, kind):
    g.oracle = "litert" if dtype in FLOAT8 else "tf"
    project(g, g.input(dtype, g.shape((1, 3))), kind)


# With the seed's four bytes, these rows are on each side of every length at which the hash changes.
@case(width=[1, 3, 4, 12, 13, 28, 29, 60, 61, 124, 125, 300], seeds=1)
def lsh_key_lengths(g, width):
    project(g, g.input("uint8", [3, width]), "DENSE")


@case(seeds=1)
def lsh_with_too_many_bits(g):
    operands = [g.const("float32", [1, 33]), g.input("int32", [2])]
    g.op("LSH_PROJECTION", operands, g.result("int32"), type="SPARSE")
    g.rejects("at most 32 columns")
