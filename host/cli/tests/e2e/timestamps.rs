//! RFC 3161 timestamps, from an authority on loopback that is `openssl ts`.

use std::process::Command;
use std::sync::Arc;

use pricetrail_testkit::{Project, Reply, Server, skip};

use crate::evidence::{unzip, verify, with_new_sums};
use crate::serve::first_observation;
use crate::{BINARY, shop};

const CONFIG: &str = "
[req]
distinguished_name = none
[none]
[issuer]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[signer]
extendedKeyUsage = critical, timeStamping
[plain]
basicConstraints = CA:false
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha384
certs = chain.pem
default_policy = 1.2.3.4
digests = sha256
clock_precision_digits = 3
";
const RSA: &str = "rsa:2048";
pub(crate) const P256: &str = "ec -pkeyopt ec_paramgen_curve:P-256";

/// A root, an issuer under it, and a signer under that.
pub(crate) struct Authority {
    server: Server,
    files: Arc<Project>,
}

impl Authority {
    pub(crate) fn new(key: &str) -> Option<Self> {
        if !Command::new("openssl")
            .arg("version")
            .output()
            .is_ok_and(|it| it.stdout.starts_with(b"OpenSSL 3"))
        {
            skip("OpenSSL 3 is not on PATH");
            return None;
        }
        let files = Arc::new(Project::empty(BINARY));
        files.write("config", CONFIG);
        for (name, rest) in [
            ("root", "-extensions issuer"),
            ("issuer", "-extensions issuer -CA root.pem -CAkey root.key"),
            ("signer", "-extensions signer -CA issuer.pem -CAkey issuer.key"),
            ("plain", "-extensions plain -CA issuer.pem -CAkey issuer.key"),
        ] {
            let own = format!("-subj /CN={name} -keyout {name}.key -out {name}.pem {rest}");
            files
                .paste(&format!("openssl req -x509 -config config -nodes -newkey {key} {own}"))
                .exits(0);
        }
        files.paste("cat signer.pem issuer.pem > chain.pem").exits(0);
        let authority = Self { server: Server::start(), files };
        authority.answer();
        Some(authority)
    }

    fn answer(&self) {
        let files = self.files.clone();
        self.server.handle("/", move |hit| {
            assert_eq!(hit.header("content-type"), "application/timestamp-query");
            files.write("query", &hit.bytes);
            files.paste("openssl ts -reply -config config -queryfile query -out reply").exits(0);
            Reply::page(std::fs::read(files.path("reply")).unwrap())
        });
    }

    /// The last reply, signed anew by a key that the issuer has certified for no purpose.
    fn reply_of_another_key(&self) -> Vec<u8> {
        for command in [
            "ts -reply -config config -in reply -token_out -out token",
            "cms -verify -noverify -binary -inform der -in token -out info",
            "cms -sign -binary -nodetach -econtent_type id-smime-ct-TSTInfo -in info -signer plain.pem \
             -inkey plain.key -certfile issuer.pem -outform der -out token",
            "ts -reply -config config -token_in -in token -out reply",
        ] {
            self.files.paste(&format!("openssl {command}")).exits(0);
        }
        std::fs::read(self.files.path("reply")).unwrap()
    }

    fn root(&self) -> String {
        self.files.path("root.pem").display().to_string()
    }

    pub(crate) fn serve(&self, project: &Project) {
        let (url, root) = (self.server.url("/"), self.root());
        project.settings(&format!(
            "[evidence]\ntimestamp_authority = '{url}'\ntimestamp_root = '{root}'"
        ));
    }
}

fn timestamps(project: &Project) -> u64 {
    project.ok("audit --json").json()[0]["timestamps"].as_u64().unwrap()
}

#[test]
fn a_run_is_timestamped_and_verify_audit_and_openssl_check_it_against_a_root() {
    let (Some(authority), Some(other)) = (Authority::new(RSA), Authority::new(P256)) else {
        return;
    };
    let server = Server::with_products(2);
    let project = shop(&server);
    authority.serve(&project);
    project.ok("run");
    assert_eq!(authority.server.hits("/").len(), 1);
    let (root, other) = (authority.root(), format!("--timestamp-root {}", other.root()));
    project.ok("audit").says("1 timestamp").says("checked against the root");
    project.run(&format!("audit {other}")).exits(3).says("does not vouch");

    project.ok(&format!("prove {} --out b.zip", first_observation(&project))).says("CN=signer");
    let files = unzip(&project, "b.zip");
    verify(&files, "").exits(0).says("Anyone may have signed");
    verify(&files, &format!("--timestamp-root {root}")).exits(0).says("The root vouches");
    verify(&files, &other).exits(3).says("does not vouch");
    verify(&files, "--timestamp-root b.zip").exits(2).says("no certificate");

    // The command that the report prints works on the unpacked bundle.
    let unpacked = Project::empty(BINARY);
    files.iter().for_each(|(name, bytes)| unpacked.write(name, bytes));
    unpacked.write("root.pem", std::fs::read(root).unwrap());
    let report = String::from_utf8_lossy(&files["report.html"]);
    let command = report[report.find("openssl ts").unwrap()..].split('<').next().unwrap();
    unpacked.paste(command).exits(0).says("Verification: OK");

    let (name, reply) = files.iter().find(|(name, _)| name.ends_with(".tsr")).unwrap();
    let mut forged = files.clone();
    forged.insert(name.clone(), authority.reply_of_another_key());
    verify(&with_new_sums(forged), "").exits(3).says("not one for timestamps");

    // One digit of the year in the token, and one bit of its signature.
    let is_time = |bytes: &[u8]| bytes[0] == 0x18 && bytes[2..].iter().all(u8::is_ascii_digit);
    for at in [reply.windows(16).position(is_time).unwrap() + 4, reply.len() - 1] {
        let mut altered = files.clone();
        altered.get_mut(name).unwrap()[at] ^= 1;
        project.write("altered", &altered[name]);
        verify(&with_new_sums(altered), "").exits(3).says(".tsr was altered");
        std::fs::rename(project.path("altered"), project.path(&format!("data/{name}"))).unwrap();
        project.run("audit").exits(3).says(".tsr");
    }
    std::fs::remove_file(project.path(&format!("data/{name}"))).unwrap();
    project.run("audit").exits(3).says("a marker leads to it");
    project.ok(&format!("prove {} --out b.zip", first_observation(&project))).says("left out");
}

#[test]
fn a_failed_authority_costs_no_collection_and_the_next_run_makes_up_for_it() {
    let Some(authority) = Authority::new(P256) else { return };
    let server = Server::with_products(2);
    let project = shop(&server);
    let head = project.collect_on("2026-03-02").remove(0).head.unwrap();
    let prove = format!("prove {} --out b.zip", first_observation(&project));
    let rooted = format!("verify b.zip --head {head} --timestamp-root {}", authority.root());
    assert!(project.archived("timestamps").is_empty(), "no authority is asked by default");

    authority.serve(&project);
    for (reply, why) in
        [(Reply::status(503), "answered 503"), (Reply::page("Hello"), "no RFC 3161 reply")]
    {
        authority.server.handle("/", move |_| reply.clone());
        project.ok("run").says(why).says("the next run asks again");
    }
    assert_eq!((project.prices("").len(), timestamps(&project)), (4, 0));
    project.ok(&prove);
    project.run(&rooted).exits(3).says("has no timestamp");

    // This run has nothing to collect, and its token covers both earlier ones.
    authority.answer();
    project.ok("run");
    project.ok(&prove);
    project.ok(&rooted).says("The root vouches");
    project.ok("run");
    assert_eq!((authority.server.hits("/").len(), timestamps(&project)), (3, 1));

    // A token shows that the chain has lost its end. Once that is accepted, the new end gets one.
    std::fs::remove_file(project.archived("manifests").pop().unwrap()).unwrap();
    project.run("audit").exits(3).says("it was timestamped, and is gone");
    project.ok("audit --repair --accept --reason lost");
    project.ok("run");
    assert_eq!(timestamps(&project), 2);
}

#[test]
fn a_mistake_in_the_settings_is_reported_and_the_sites_are_collected() {
    let server = Server::with_products(2);
    let project = shop(&server);
    project.settings("[evidence]\ntimestamp_authority = 'tomorrow'");
    project.run("run").exits(2).says("not an http or https URL");
    assert_eq!(project.prices("").len(), 2);
}
