import Testing

@Suite struct HashTests {
  /// The values are those of RFC 1321, FIPS 180, RFC 2202 and RFC 4231.
  @Test func hashesGiveTheStandardsValues() {
    expectOutcomes(
      #"""
      "abc" | md5 ⟹ "900150983cd24fb0d6963f7d28e17f72"
      "abc" | sha1 ⟹ "a9993e364706816aba3e25717850c26c9cd0d89d"
      "abc" | sha256 ⟹ "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
      "abc" | sha512 | length, .[:16] ⟹ 128 "ddaf35a193617aba"
      "what do ya want for nothing?" | hmac_sha1("Jefe") ⟹ "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79"
      "what do ya want for nothing?" | hmac_sha256("Jefe")[:16] ⟹ "5bdcc146bf60754e"
      "what do ya want for nothing?" | hmac_sha512("Jefe")[:16] ⟹ "164b7a7bfcf819e2"
      "Hi There" | hmac_sha256("0b" * 20; "hex")[:16] ⟹ "b0344c61d8db3853"
      "Hi There" | hmac_sha256("0b" * 20 | hex_to_base64; "base64")[:16] ⟹ "b0344c61d8db3853"
      "a" | hmac_sha1("+/8="; "base64") == hmac_sha1("-_8"; "base64") ⟹ true
      "" | hmac_sha256("")[:16] ⟹ "b613679a0814d9ec"
      (12 | md5) == ("12" | md5) ⟹ true
      "FBff", "" | hex_to_base64 ⟹ "+/8=" ""
      """#)
  }

  @Test func aWrongInputIsAnErrorThatHidesTheKey() {
    expectOutcomes(
      #"""
      null | sha256 ⟹ error: null (null) cannot be hashed, as it is not a string
      "a" | hmac_sha256(null) ⟹ error: the key must be a string, not null
      "a" | hmac_sha256("hush!"; "base64") ⟹ error: the key is not valid base64
      "a" | hmac_sha256("hush"; "morse") ⟹ error: the key's encoding must be "base64" or "hex"
      "abc" | hex_to_base64 ⟹ error: string ("abc") is not hexadecimal
      """#)
  }
}
