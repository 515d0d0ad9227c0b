import { generateKeyPairSync, randomBytes } from "node:crypto";
import { isIP } from "node:net";
import { once } from "es-toolkit";
import { md, pki } from "node-forge";

export interface KeyPair {
  readonly certificate: string;
  readonly key: string;
}

/** The mistakes that people make with client certificates. */
type CertificateFlaw = "server-only" | "expired" | "wrong-key" | "other-ca";

export interface ClientCertificateOptions {
  readonly groups?: string[];
  readonly flaw?: CertificateFlaw;
}

const DAY_MS = 86_400_000;

function newPrivateKey(): string {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return privateKey.export({ type: "pkcs1", format: "pem" }).toString();
}

// RSA keys are slow to make, so the authorities of a process share one, and all that they issue shares another.
const authorityKey = once(newPrivateKey);
const leafKey = once(newPrivateKey);

/** A throw-away certificate authority. */
export class Authority {
  readonly certificate: string;
  private readonly key = authorityKey();
  private readonly subject: pki.CertificateField[];

  constructor(name = "sandbox") {
    this.subject = [{ name: "commonName", value: `${name}-ca-${randomBytes(4).toString("hex")}` }];
    this.certificate = this.sign(this.key, this.subject, [
      { name: "basicConstraints", cA: true, critical: true },
      { name: "keyUsage", keyCertSign: true, digitalSignature: true, critical: true },
    ]);
  }

  serverCertificate(names = ["127.0.0.1", "localhost"]): KeyPair {
    const altNames = names.map((name) => (isIP(name) ? { type: 7, ip: name } : { type: 2, value: name }));
    return this.issue(
      [{ name: "commonName", value: names[0] }],
      [
        { name: "extKeyUsage", serverAuth: true },
        { name: "subjectAltName", altNames },
      ],
    );
  }

  clientCertificate(user: string, { groups = [], flaw }: ClientCertificateOptions = {}): KeyPair {
    if (flaw === "other-ca") return new Authority("other").clientCertificate(user, { groups });
    const subject = [
      ...groups.map((value) => ({ name: "organizationName", value })),
      { name: "commonName", value: user },
    ];
    const usage = { name: "extKeyUsage", [flaw === "server-only" ? "serverAuth" : "clientAuth"]: true };
    const pair = this.issue(subject, [usage], flaw === "expired" ? -1 : undefined);
    return flaw === "wrong-key" ? { ...pair, key: newPrivateKey() } : pair;
  }

  private issue(subject: pki.CertificateField[], extensions: object[], daysLeft?: number): KeyPair {
    const key = leafKey();
    const keyUsage = { name: "keyUsage", digitalSignature: true, keyEncipherment: true };
    return { key, certificate: this.sign(key, subject, [keyUsage, ...extensions], daysLeft) };
  }

  private sign(key: string, subject: pki.CertificateField[], extensions: object[], daysLeft = 30): string {
    const { n, e } = pki.privateKeyFromPem(key);
    const certificate = pki.createCertificate();
    certificate.publicKey = pki.setRsaPublicKey(n, e);
    certificate.serialNumber = `01${randomBytes(8).toString("hex")}`;
    certificate.validity.notBefore = new Date(Date.now() - 2 * DAY_MS);
    certificate.validity.notAfter = new Date(Date.now() + daysLeft * DAY_MS);
    certificate.setSubject(subject);
    certificate.setIssuer(this.subject);
    certificate.setExtensions(extensions);
    certificate.sign(pki.privateKeyFromPem(this.key), md.sha256.create());
    return pki.certificateToPem(certificate).replaceAll("\r\n", "\n");
  }
}
