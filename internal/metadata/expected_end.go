package metadata

// ExpectedEndTag is a tagged field of our own on a partition of a Produce request. It holds an offset in 8 bytes, and
// the leader appends the batch only if its log ends there. Kafka counts its tags from 0, so this one is far from them.
const ExpectedEndTag = 0x6d6b01
