#pragma once

#include <cstdint>
#include <string>

#include "core/status.h"

namespace quarry {

// A server's TLS key and certificate, all as PEM, and how a client should check it.
struct Certificate {
  std::string key;
  std::string chain;
  // The end of the chain if it signed itself. Empty leaves it to the client's own roots.
  std::string root;
  // A name in the certificate that clients check, whatever address they dial. Empty if it has no
  // plain DNS name: they then check the address.
  std::string server_name;
  // Seconds since 1970, UTC.
  int64_t expiry = 0;
};

// Takes a private key and a chain of certificates, the server's first, in one text.
absl::StatusOr<Certificate> ParseCertificate(absl::string_view pem);

// A new key and a certificate that it has signed itself, in the form that ParseCertificate takes.
absl::StatusOr<std::string> GenerateCertificate();

}  // namespace quarry
