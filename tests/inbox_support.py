"""Real Dovecot and Radicale on loopback, and what a person's other programs do to them."""

import getpass
import grp
import ipaddress
import os
import shutil
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from imapclient import IMAPClient

from calendar_support import calendar, event
from programs import Program, free_port

USER, PASSWORD = "mira@work.example", 'pässword "1" \\'
ASK = "Hi Mira, could you sign the lease and send it back today?"

_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap
ssl = {ssl}
ssl_cert = <{folder}/cert.pem
ssl_key = <{folder}/key.pem
disable_plaintext_auth = no
auth_failure_delay = 0
mail_location = maildir:{folder}/mail
mail_fsync = never
mail_max_userip_connections = 100
first_valid_uid = 1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
passdb {{
  driver = passwd-file
  args = {folder}/users
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Gesendet {{
    special_use = \\Sent
    auto = {sent}
  }}
}}
{more}
"""


def write_certificate(folder):
    """For 127.0.0.1 alone, and signed by itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Test")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    (folder / "cert.pem").write_bytes(builder.add_extension(names, False).sign(key, hashes.SHA256()).public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key.pem").write_bytes(key.private_bytes(pem, *plain))
    return folder / "cert.pem"


def letter(name, text=ASK, *, age=timedelta(), answers=None):
    """From a sender of its own, so that it is a conversation of its own. One that `answers` another is Mira's."""
    message, other = EmailMessage(), f"Asha Iyer <{answers or name}@work.example>"
    message["From"], message["To"] = (f"Mira Rao <{USER}>", other)[:: 1 if answers else -1]
    message["Subject"], message["Message-ID"] = f"Lease {name}", f"<{name}@ids.example>"
    message["Date"] = format_datetime(datetime.now(UTC) - age)
    if answers:
        message["In-Reply-To"] = f"<{answers}@ids.example>"
    if text:
        message.set_content(text)
    return message


class Dovecot:
    """Its folder is outside pytest's, which its unprivileged processes could not enter."""

    def __init__(self, *, tls=False, has_sent=True, more=""):
        self.folder, self.port, self.tls_port = Path(tempfile.mkdtemp(prefix="dovecot")), free_port(), free_port()
        self.url, self.ca_file = f"imap://{USER}@127.0.0.1:{self.port}", write_certificate(self.folder)
        self.folder.chmod(0o755)
        (self.folder / "mail").mkdir()
        user, group = getpass.getuser(), grp.getgrgid(os.getgid()).gr_name
        if os.geteuid() == 0:
            user = group = "dovecot"
            shutil.chown(self.folder / "mail", user, group)
        (self.folder / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n", "utf-8")
        ssl, sent = "yes" if tls else "no", "create" if has_sent else "no"
        config = _DOVECOT.format(**vars(self), user=user, group=group, ssl=ssl, sent=sent, more=more)
        (self.folder / "conf").write_text(config)
        self.program = Program(["dovecot", "-F", "-c", self.folder / "conf"], self.port)

    @contextmanager
    def client(self, folder="INBOX"):
        with IMAPClient("127.0.0.1", self.port, ssl=False, timeout=30) as client:
            client.plain_login(USER, PASSWORD)
            client.select_folder(folder)
            yield client

    def deliver(self, *messages, folder="INBOX", flags=(), age=timedelta()):
        with self.client() as client:
            for message in messages:
                client.append(folder, bytes(message), flags, datetime.now(UTC) - age)

    def flag(self, name, flag):
        with self.client() as client:
            client.add_flags(client.search(["HEADER", "Message-ID", f"<{name}@"]), [flag])
            client.expunge()

    def renumber(self):
        """As restoring a backup does. It must be down."""
        for path in (self.folder / "mail").rglob("dovecot*"):
            if "uidvalidity" not in path.name:
                path.unlink()

    def close(self):
        self.program.kill()
        shutil.rmtree(self.folder)


def meeting(title, start, *lines, stamp="20260101T000000Z"):
    times = f"DTSTAMP:{stamp}", f"DTSTART:{start.astimezone(UTC):%Y%m%dT%H%M%SZ}", "DURATION:PT30M"
    return event(*times, *lines, uid=f"{title}@example.org", title=title)


def alarm(minutes):
    return f"BEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:Ring\nTRIGGER:-PT{minutes}M\nEND:VALARM"


class Radicale:
    """Mira has the calendars `work` and `home`."""

    def __init__(self, folder):
        folder.mkdir()
        (folder / "users").write_text(f"mira:{PASSWORD}\n", "utf-8")
        port = free_port()
        options = {
            "server-hosts": f"127.0.0.1:{port}",
            # One request at a time. Radicale reads a calendar for PROPFIND after it has let go of its lock, and answers
            # 500 if an event is deleted just then. `aura serve` would ask again, but a test's rig does not.
            "server-max-connections": 1,
            "auth-type": "htpasswd",
            "auth-htpasswd-filename": folder / "users",
            "auth-htpasswd-encryption": "plain",
            "auth-delay": 0,
            "storage-filesystem-folder": folder / "data",
        }
        arguments = [f"--{name}={value}" for name, value in options.items()]
        self.program = Program(["radicale", "--config", "", *arguments], port)
        self.url = f"http://mira@127.0.0.1:{port}"
        self._client = httpx.Client(base_url=f"http://127.0.0.1:{port}/mira", auth=("mira", PASSWORD), trust_env=False)
        for name in ("work", "home"):
            self.request("MKCALENDAR", f"{name}/")

    def request(self, method, path, **options):
        return self._client.request(method, path, timeout=30, **options).raise_for_status()

    def put(self, title, start, *lines, into="work"):
        text = calendar("VERSION:2.0", "PRODID:Test", meeting(title, start, *lines))
        self.request("PUT", f"{into}/{title}.ics", content=text)

    def close(self):
        self._client.close()
        self.program.kill()
