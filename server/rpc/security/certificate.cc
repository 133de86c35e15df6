#include "rpc/security/certificate.h"

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <ctime>
#include <memory>
#include <vector>

#include "absl/strings/match.h"

namespace quarry {
namespace {

constexpr char kOwnName[] = "quarryd";
constexpr char kOwnNames[] = "DNS:quarryd,DNS:localhost,IP:127.0.0.1,IP:::1";
constexpr int kDaysValid = 3650;
// For clients whose clocks are behind.
constexpr int kDaysBackdated = 2;

template <auto Free>
struct FreeWith {
  void operator()(auto* object) const { Free(object); }
};

using OwnedBio = std::unique_ptr<BIO, FreeWith<BIO_free>>;
using OwnedKey = std::unique_ptr<EVP_PKEY, FreeWith<EVP_PKEY_free>>;
using OwnedX509 = std::unique_ptr<X509, FreeWith<X509_free>>;

OwnedBio Reading(absl::string_view text) {
  return OwnedBio(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

template <typename Write>
std::string Written(const Write& write) {
  const OwnedBio out(BIO_new(BIO_s_mem()));
  write(out.get());
  char* bytes = nullptr;
  const size_t size = BIO_get_mem_data(out.get(), &bytes);
  return {bytes, size};
}

std::string ToPem(X509* certificate) {
  return Written([&](BIO* out) { PEM_write_bio_X509(out, certificate); });
}

std::string ToPem(EVP_PKEY* key) {
  return Written(
      [&](BIO* out) { PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

std::string FirstPlainName(const X509* certificate) {
  const std::unique_ptr<GENERAL_NAMES, FreeWith<GENERAL_NAMES_free>> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int index = 0; index < sk_GENERAL_NAME_num(names.get()); ++index) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(names.get(), index);
    if (name->type != GEN_DNS) continue;
    std::string text(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name->d.dNSName)),
                     ASN1_STRING_length(name->d.dNSName));
    if (!absl::StrContains(text, '*')) return text;
  }
  return "";
}

bool AddExtension(X509* certificate, int id, const char* value) {
  const std::unique_ptr<X509_EXTENSION, FreeWith<X509_EXTENSION_free>> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, id, value));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

}  // namespace

absl::StatusOr<Certificate> ParseCertificate(absl::string_view pem) {
  const auto no_password = [](char*, int, int, void*) { return -1; };
  const OwnedKey key(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, no_password, nullptr));
  if (!key) return InvalidArgument("there is no private key in PEM form, without a password");
  std::vector<OwnedX509> chain;
  const OwnedBio in = Reading(pem);
  while (X509* link = PEM_read_bio_X509(in.get(), nullptr, no_password, nullptr)) {
    chain.emplace_back(link);
  }
  if (chain.empty()) return InvalidArgument("there is no certificate in PEM form");
  X509* own = chain.front().get();
  if (X509_check_private_key(own, key.get()) != 1) {
    return InvalidArgument("the private key is not that of the first certificate");
  }
  Certificate parsed{.key = ToPem(key.get()), .server_name = FirstPlainName(own)};
  for (const OwnedX509& link : chain) parsed.chain += ToPem(link.get());
  if (X509_self_signed(chain.back().get(), 1) == 1) parsed.root = ToPem(chain.back().get());
  std::tm expiry{};
  ASN1_TIME_to_tm(X509_get0_notAfter(own), &expiry);
  parsed.expiry = timegm(&expiry);
  return parsed;
}

absl::StatusOr<std::string> GenerateCertificate() {
  const OwnedKey key(EVP_EC_gen("P-256"));
  const OwnedX509 owned(X509_new());
  X509* made = owned.get();
  const bool done =
      key && made != nullptr && X509_set_version(made, X509_VERSION_3) &&
      ASN1_INTEGER_set_int64(X509_get_serialNumber(made), std::time(nullptr)) &&
      X509_time_adj_ex(X509_getm_notBefore(made), -kDaysBackdated, 0, nullptr) &&
      X509_time_adj_ex(X509_getm_notAfter(made), kDaysValid, 0, nullptr) &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(kOwnName), -1, -1, 0) &&
      X509_set_issuer_name(made, X509_get_subject_name(made)) && X509_set_pubkey(made, key.get()) &&
      AddExtension(made, NID_subject_alt_name, kOwnNames) &&
      AddExtension(made, NID_ext_key_usage, "serverAuth") &&
      X509_sign(made, key.get(), EVP_sha256()) > 0;
  if (!done) return absl::InternalError("OpenSSL could not make a certificate");
  return ToPem(key.get()) + ToPem(made);
}

}  // namespace quarry
