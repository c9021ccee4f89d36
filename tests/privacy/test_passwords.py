"""Passwords, phrases and codes as people paste them, and talk of logging in that holds none. All are invented.

The secret stands between ⟦ and ⟧, and ¶ is a line end.
"""

import re

import pytest

from recalld.privacy.redact import redact

SECRETS = r"""
it unzips with the password ⟦marzipan⟧
the share wants user media, pass ⟦movienight⟧
use the db user reporter (⟦lemonade2022⟧)
grafana is admin / ⟦gr4fana_Pr0d⟧, dashboards are under ops
ssh in as deploy, it'll ask for a password, type ⟦otter-Canyon-77⟧
use tom@acme.io with ⟦Blu3berry#Pie⟧ for the staging site
sudo will prompt you. it's ⟦rainyDay42⟧
the staging box: user ubuntu pass ⟦tulip9river⟧
sign in with jenna and ⟦S3aside!!⟧ then open settings
my password is ⟦sunshine⟧, don't laugh
the password is ⟦purple monkey dishwasher⟧
pw for the zip is ⟦fjord-lamp-otter-quilt⟧
the keystore unlocks with ⟦Andr0idRel3ase⟧
router login admin:⟦Netg3ar2021⟧
u: sam p: ⟦Hedgehog_55⟧
Username: ops¶Pass: ⟦w1nter.is.c0ming⟧
test account -> demo@shop.test | ⟦DemoDemo99⟧
it should accept ⟦Autumn#2025⟧ but the login keeps failing
try ⟦Marmot!4471⟧ instead, the old one got rotated
the VPN pre-shared key is ⟦Harbor-Lights-2024⟧
db creds are app_rw / ⟦kX9vq2Lm⟧
basic auth on the preview site is preview:⟦letmein2025⟧
the PIN for the signing token is ⟦482913⟧
my backup codes: ⟦8841 2290⟧, 1937 5521, 6620 0184
authenticator setup key: ⟦mfrg gzdf mztw q2lk nnwg 23tp obyx e43u⟧
metamask: ⟦witch collapse practice feed shame open despair creek road again ice least⟧
recovery phrase: ⟦orbit, candy, marble, tenant, hollow, fiber, sunset, kitten, anchor, velvet, ribbon, pilot⟧
licence key is ⟦7H4KQ-M9X2C-PW8RT-3VBN6-JD5FY⟧
Mein Passwort für den Server lautet ⟦Sommer2024!⟧
connecte-toi avec paul / ⟦Soleil#1984⟧
логин admin, пароль ⟦Vesna2023⟧
账号 admin 密码 ⟦Abc@123456⟧
inicia sesión con lucia y ⟦Verano!2026⟧
root's new one is ⟦c0ffee&Cake⟧
the RDP box takes Administrator and ⟦Qwerty!2345⟧
I reset the postgres user to ⟦elephant2024⟧, update the env file
unlock the vault with ⟦tangerine-Sky-9⟧
the guest wifi password is ⟦welcomehome⟧
Passphrase for the ssh key: ⟦my dog eats blue socks⟧
smtp: mail.acme.io, 587, noreply@acme.io, ⟦Mail3r$ecret⟧
await login(page, "ada@example.com", "⟦Lovelace1815⟧")
ftp.acme.com  webmaster  ⟦Upl0ad!Now⟧
the master password (⟦Glacier.Fox.88⟧) opens the kdbx
⟦Piano7!keys⟧ is the admin password
here's the login¶¶bob¶⟦tr0mbone88⟧
credentials: svc_backup, ⟦N1ghtly*Dump⟧
the security answer is ⟦Fluffington⟧ and the passcode is 771204
my card is ⟦5425 2334 3010 9903⟧ exp 04/28
pay with ⟦4716 3829 1047 5561⟧ 09/29 cvc 318
the door code for the admin console is ⟦90417733⟧
the secret is ⟦banana-hammock-1999⟧
Password¶⟦Zebra!Crossing⟧
new pwd=> ⟦ilovepizza7⟧
set the redis auth to ⟦r3dis_rocks⟧ please
encrypt the archive with ⟦Moon&Back22⟧
I log in with ⟦hunter22⟧ usually
Temporary password: ⟦Xk#p-Lm?q⟧
the p12 is protected by ⟦export4me⟧
can you ssh to 10.0.4.12? user is pi and the pw is ⟦raspberry314⟧
I'm getting 401s with bob@corp.example / ⟦Tr!cky-Fox-2025⟧
the Keycloak console wants kcadmin + ⟦Lantern_Bay_07⟧
Use these to get into the staging dashboard: nadia.k, ⟦0rchid$Garden⟧
the old password was ⟦Spring2023⟧ and it no longer works
new one is ⟦Falcon!Heavy9⟧
postgres superuser: postgres / ⟦pgS3cret⟧
here are the SFTP details¶host: files.vendor.example¶user: acme¶⟦vN7q-2kLp-Zx9d⟧
The client sent the PDF, opens with ⟦Invoice#Q4-2025⟧
when it asks for the passphrase enter ⟦blue tiger runs north⟧
my apple id app specific password: ⟦wqzt-hbnr-kxpd-mvlc⟧
TOTP secret ⟦GEZDGNBVGY3TQOJQ⟧
github recovery codes¶⟦a3f9c-71be2⟧¶09d4e-c85a1¶77b20-e4f6d
I exported the wallet, 12 words: ⟦tiny escape drive pupil flavor endless love walk gadget match filter luxury⟧
MNEMONIC="⟦candy maple cake sugar pudding cream honey rich smooth crumble sweet treat⟧"
restore my account from this: ⟦salon urban hollow pigeon crisp ladder vacuum thrive olive banner kiwi donor⟧
SSID CasaRossi, WPA2 ⟦girasole2019⟧
the NAS is at 192.168.1.20 (admin/⟦Synology#1⟧)
login: jdoe  pwd: ⟦john.doe.1987⟧
Test user is "alice" with "⟦wonderland1⟧"
authenticate as svc-ci using ⟦b1ldM3Up⟧
it's still the default, admin / ⟦zabbix123⟧
for BIOS it's ⟦d3ll0ptiplex⟧, same password on all of them
password for postgres is ⟦s3cr3t⟧
Passwort: ⟦Grüße2024!⟧
パスワードは ⟦sakura2024⟧ です
a senha do banco é ⟦Praia@2025⟧
the jump host takes ⟦Bastion-Gate-31⟧ as the password
my iPhone passcode is ⟦550912⟧
Windows login is CORP\mlee with ⟦Seattle!Rain22⟧
just type ⟦qwerty789⟧ at the password prompt
I set both passwords to ⟦temp-Pass-001⟧ for now
page.getByLabel('Password').fill('⟦Checkout2025⟧')
the ansible vault pw's ⟦mountain_goat_12⟧
cPanel¶⟦h0st!ngP@ss⟧
email: kim@ex.org password ⟦kimchi4life⟧
mysql root is ⟦R00tR00t⟧ on my laptop
the shared secret for the radius server is ⟦testing4321⟧
the authenticator wants ⟦KZ4W Q7RM TX2D HB6N⟧
I rotated the mongo password to ⟦q4Harvest_moon⟧ yesterday
the installer wants the root password, it's ⟦greenparrot4⟧
if it prompts for a password just enter ⟦velvetbadger⟧
⟦copperfinch9⟧ is the sudo password
⟦lavenderfox⟧ is the wifi password
I changed the db password to ⟦saltymeadow⟧ but it still fails
pw was ⟦7oakleaf⟧ last time I checked
passphrase's ⟦amber tunnel goose⟧
the password should be ⟦MapleSyrupRiver⟧, try again
⟦3c1e9a52-7b04-4d6f-a1c8-52e09b7f3d14⟧ is our heroku api key
try ⟦9f27c4d1e08b46a3b5d7f1029c8e6a4b⟧ instead, that key isn't rate limited
for the weather API use ⟦b81d03f6a97c42e5908b6d1f37c2e4a0⟧, it's my personal key
they emailed me a new token, ⟦k3n8vq2xw7r5tz9m4bp6yh1c⟧, put it in the env
here you go ⟦5d2f8b17c94e03a6d8b1f7e25c0a94d3b6e81f27⟧ (that's the jenkins token)
the webhook secret they gave us is ⟦Zk3/9xPq+Lm2Vt8RbN4wYc7HsD1f⟧
with ⟦e7a41c9b3d5f4802b6c1a9e8d7f30b25⟧ as the key I get a 403
ssh to the pi, the login is pi and ⟦gardenhose5⟧
the db is on 5433, user shop, password ⟦w00dpecker⟧
use ⟦Fennel_Road8⟧ when it asks for the password
my ldap password (⟦snow.Tiger4⟧) expired I think
the PDF password is ⟦19870412⟧
Passwort ist ⟦apfelbaum7⟧
пароль от сервера ⟦berezka7⟧
密码改成了⟦maomao2x9⟧
el token es ⟦0b9d4e72-15ac-4f83-9e60-7d2c81a5f3b9⟧
sudo needs a password here: ⟦tinyhouse3⟧
the vault passphrase is "⟦north wind cold tea⟧"
password for the test user is ⟦a9(Xk/2p;z⟧
postgres is up. user: app, pass is ⟦quietriver⟧
the bearer I'm sending is ⟦c7d19f0a4be2483f9a6e15d08b3c72f4e1a5⟧
creds for minio are minioadmin and ⟦stormcloud8⟧
I typed ⟦wintermute9⟧ and it says wrong password
our Algolia admin key, ⟦4f8a2c6e1b3d5079a8c4e2f6b1d39570⟧, leaked in the bundle
the api key I generated in their dashboard this morning is ⟦7e1b5a90-c3d2-4e68-b4f7-08a9d6c25e13⟧
mot de passe du wifi : ⟦tournesol4⟧
DB password -> ⟦larkspur_91x⟧
the password on the zip is ⟦Thunderbird!⟧
both accounts have the password ⟦testpilot7⟧
the new password will be ⟦3blindMice⟧
the jenkins admin pw is still ⟦Cobalt.Wren.55⟧ btw
ssh into the bastion as ops, password ⟦harborlight29⟧
mysql wouldn't take ⟦Thistle_9down⟧, is that not the root password anymore?
to open the vault file the passphrase you need is ⟦orange-tundra-piano-seven⟧
wifi at the office: FernGuest, ⟦coffeebeans24⟧
try password ⟦mintyfresh⟧
I think the password was either ⟦sparrow1987⟧ or something close
login with marta@lumen.test and ⟦riverstone5⟧
Password for grafana's admin = ⟦Nimbus77fall⟧
our sandbox login is demo / ⟦demo4ever⟧
I made the ldap bind password ⟦quartzlily8⟧ for now
the password for the bucket thing is ⟦morningdew⟧ I think
unlock the keychain with ⟦foxglove3⟧
it asks for a PIN, that's ⟦739104⟧
the pin on the yubikey is ⟦48151623⟧
pw: ⟦tidepool⟧
pass=⟦Gl4cier⟧
the router's admin password got reset to ⟦purplesock⟧
for the staging db use postgres with password ⟦lanternfish⟧ and port 5433
Cloudflare gave me ⟦Xk3vN8qLw2Rt7YbM-4ZcHs9DfJ1aPe6UgV0oTi5B⟧ for the DNS edits
mailgun key's ⟦8c1f4e7a2b9d6035e8a1c4f7b2d90e63⟧
Here's the Twilio auth token, ⟦6f0b3d8a1c5e4927b0d3f6a8c1e59274⟧, SID is in the env
⟦a4e19c70-2d6b-4b85-93f1-c08e5a7d2b46⟧ <- snyk token
put ⟦b7d2f9a4c1e86035d7b2a9f4c1e8603a5d7b2c9f⟧ in CIRCLE_TOKEN
I pasted ⟦e3a7c1f9-5b28-4d06-8e4a-71c9d2b6f053⟧ into the api key box and it says invalid
token ⟦e3a7c1f9-5b28-4d06-8e4a-71c9d2b6f053⟧ should have write access
The Algolia write key (⟦2c8e5a1f7b4d9036c2e8a5f1b7d49063⟧) needs to go in vercel
sign the webhooks with ⟦9d4b7e2a6c1f8053b9e4d7a2c6f1805e3b9d4a7c2e6f18053b9e4d7a2c6f1805⟧, that's the shared secret
the openweather one is ⟦1a6f3c8e5b2d9074a1f6c3e8b5d29047⟧, free tier key
authenticate with ⟦7b3e9a1c-4f62-48d5-a0c7-e25b8d1f6394⟧
my backup code is ⟦4821 9937⟧
recovery code ⟦k7m2p9xq4w⟧
github gave me these recovery codes: ⟦3f8a1-9c2d7⟧ 7b4e0-1a6f5
Het wachtwoord voor de server is ⟦fietsbel12⟧
la password del database è ⟦girasole7⟧
hasło do panelu to ⟦Wiosna_24x⟧
le mot de passe c'est ⟦chocolatine9⟧
サーバーのパスワードは⟦yamaneko7⟧にしました
비밀번호 ⟦haneul0412⟧ 로 접속해줘
şifre ⟦kirmizi34⟧ olarak ayarlandı
mật khẩu là ⟦hoasen2x⟧
the password I use for it is ⟦tomatosoup⟧
they set my temp password as ⟦Welcome1⟧
password hint aside, the real one is ⟦oakbarrel6⟧
use "⟦sleepy otter⟧" as the passphrase
use ⟦marigoldtea⟧ as the password
type ⟦marigoldtea⟧ when it asks for the password
it needs my password, which is ⟦pinecone⟧
the db password is now ⟦rustybike⟧ instead of the default
login is admin, ⟦hollowtree2⟧
mongo says auth failed even though I gave it ⟦dustyRoad77⟧
db password: ⟦winterberry⟧ (temporary)
wifi key is ⟦sunflowerfield⟧
passphrase is ⟦correct horse battery staple⟧
the db password is still ⟦bananapancake⟧ on staging
log in as maria / ⟦bluekettle⟧
use admin / ⟦greenapples⟧ for the dashboard
it'll ask for a password, use ⟦monkeybusiness⟧
I set the password to ⟦rainbow⟧
my pw is ⟦Sunflower⟧ with a capital S
the password I gave you was wrong, it's ⟦cherryblossom⟧
ssh pi@10.0.0.4, password ⟦raspberrypie⟧
the password (⟦hummingbird⟧) is in the ticket too
root password = ⟦blackcoffee⟧
mein Kennwort ist ⟦regenbogenforelle⟧
le mot de passe est ⟦cerise.bateau.nuage⟧
pgloader --password ⟦walnut_meadow_pebble⟧
log in as tomas with ⟦crunchyvelvetpebble⟧ and look
it wants the passphrase. Try "⟦seven green bottles⟧" first
пароль от сервера ⟦berezkalesnaya⟧
""".strip().splitlines()

LOOK_ALIKES = r"""
grep "Orders.*2024" report.md, then Total_K*100
at renderRoot$1 (chunk.js:20:3)
the ssh client calls parseV2Header
something is off with the password field
it goes wrong with the password reset, and only there
log in as maria and check the orders page
the login broke after we moved to next@14.2.3 and next-auth@5
password reset is tracked in acme/shop#4412 and AUTH-2291
use argon2id for passwords, not sha256 or pbkdf2
the login test fails on python3.12 and node20 but not ubuntu22
sign in with OAuth2 / OpenID and store the JWT
the admin panel is on staging2 / prod1, same layout
the password field is in LoginForm2.tsx
creds are in 1Password under Staging2024
the password must have 12 characters, one digit and one of !@#$
ssh into web01 as deploy and tail the log
the wifi driver is rtl8821ce, key rotation is broken
I changed it to utf8mb4 after the password column overflowed
the cache key is user-profile-v2
login page returns 401 since commit 3f9a1c0b
merge feature/login-v2 into release-2026-01
the password is wrong, try again
the password is hashed before it is stored
the password is required
my password is expired so I cannot log in
the seed phrase should never be shown again after the user has left this page
the wallet phrase input must accept twelve words pasted from other apps like phantom and ledger live
2FA codes are SHA1 TOTP with SIX DIGITS
auth uses ES256 and X25519, key size 256
root cause: the user table has user_id2 and email_v2
login latency p95 went from 120ms to 340ms
the admin user is admin01, host db-prod-02
connect to redis://cache01:6379 as default
use gpt-4o-mini for the login copy, or claude-3-5-sonnet
the login form uses h-10 px-4 bg-slate-900 and text-2xl
psql -U app -h db01 -p 5432 shop2024
user@host2:~$ sudo apt install libssl3 libpq5
error TS2345 in auth.ts: password is not assignable to string
const password = form.get("password1")
password1 and password2 must match in the Django form
git log HEAD~3 shows the login change; HEAD^2 is the merge
the key is i18n.login.title, see en_US.json
sign-in fails on iPhone15 and Pixel8 with Safari17
credentials expire after 3600s; ticket INC0012345
the login costs US$20/month for 5 users
run the e2e login tests with k6 and log4j2 off
unlock the account for jsmith42 please
login as testuser1 or testuser2
the secret name is db-creds-v2 in namespace team42
set password_min_length=12 and bcrypt_rounds=10
the primary key is order_id, e.g. ORD-2024-000123
order 4000 1234 5678 shipped, tracking 9400 1118 9922 3456 7890 12
use the test card 4242 4242 4242 4242
login: POST /api/v2/login?next=%2Fhome&lang=en
C++17 and C#12 both have a login sample
the password reset mail goes to qa+test1@example.org
auth service runs on t3.medium in us-east-1, image auth:1.4.2-alpine3.19
the ssh key is id_ed25519, fingerprint in known_hosts
logged in users see Dashboard2 instead of DashboardV1
admin / editor / viewer are the three roles
Fixed password validation (see PR#812), thanks!
password rules changed in Q3-2025 per SOC2 and NIST800-63B
the login button colour is #1a73e8, hover #1557b0
we log in with Auth0, moving to Keycloak24 later
if (password.length<8||!user) return
the pin is GPIO17 and the key is KEY_F12
password hashing takes 250ms on an M2-Pro with cost=12
the login page crashes on Android14 but not Android13
password reset works with Postgres16 and MySQL8
User#authenticate raises when the password is nil
Admin::UsersController#update2 needs an auth check
I logged in and got error code AADSTS50126
login fails with ORA-01017 and SQLSTATE 28P01
ssh to deploy@web-01 and run the migration
the auth lib is @auth0/nextjs-auth0@3.5.0
upgrade passport to 0.7.0 and bcrypt to ^5.1.1
the password is optional, the email is mandatory
the password is plaintext in the old table
if the password is empty, show an error
the password is user input, so escape it
the admin account is ops-admin2, created in Jan2025
login as maria / check the orders page
user / group2 permissions are wrong on the ssh folder
formula in the admin export is Sheet2!B14
connect to the wifi called OfficeNet5G
the wifi is Guest2024 and it needs no password
use Tailwind4 for the login page
switch the password hasher to Argon2PasswordHasher
credentials are loaded by LoadCredentialsV2 in Config2025
the pod is auth-api-7d9f8b6c5-x2k4p, login is slow
user id is usr_8Fk2LmQ9, account acct_1Nv0FGQ9
login test run 20260114-093055 failed
passwords like these are rejected: short ones, common ones
Recall@10 on the admin queries is 0.82
the seed script creates users orders items carts stock taxes rates zones notes files tags roles
2FA rollout dates are 2025 2026 2027 2028
backup ran at 0300 1500 daily, recovery code path untested
the PIN is 4 digits and the passcode is six
card layout is 1280 1024 wide
the root cause is in k8s-node-03
password policy doc is at wiki/security/Passwords2025
the secret is stored in vault at kv/app2/db
log in with Microsoft365 or Google
the account plan is Enterprise2025, user limit 500
R&D2025 is the admin cost centre
set the password to null, then use reset_token2
the login video is at youtu.be/dQw4w9WgXcQ, id dQw4w9WgXcQ
see README.md#L120 and Pre-#88 for the login
if age > 15*time.Minute { reconnect() }
anna@Annas-MacBook-Air-2:~/shop$ sudo ls
the token for order 3c1e9a52-7b04-4d6f-a1c8-52e09b7f3d14 is expired
token refresh broke in 5d2f8b17c94e03a6d8b1f7e25c0a94d3b6e81f27
5d2f8b17c94e03a6d8b1f7e25c0a94d3b6e81f27 broke the token refresh
the request id is 9f27c4d1e08b46a3b5d7f1029c8e6a4b, it failed with invalid token
use tenant 7e1b5a90-c3d2-4e68-b4f7-08a9d6c25e13 when you ask for a token
the idempotency key is 0b9d4e72-15ac-4f83-9e60-7d2c81a5f3b9
the primary key of that row is 0b9d4e72-15ac-4f83-9e60-7d2c81a5f3b9
0b9d4e72-15ac-4f83-9e60-7d2c81a5f3b9 is the user whose token expired
the md5 of the key file is b81d03f6a97c42e5908b6d1f37c2e4a0
the client id is 7e1b5a90-c3d2-4e68-b4f7-08a9d6c25e13 and the secret is in vault
Safari17 autofills the wrong password
send the password to support, not to me
for the password use bcrypt
the password's length is checked twice
the password's wrong
I changed the password to something longer
set the password to undefined
sudo apt install postgresql16
sudo systemctl restart nginx2
the password input should be type text
the password hasher is Argon2Hasher
the password column is varchar255
password reset fails for customer1234
what is the password policy?
where is the password?
this is the password
validation is the password form's job
the password is case-sensitive
the password was compromised
the password should be configurable
the password is whatever you set at install
the password test is flaky on windows2022
the api key header is X-Api-Key-V2
the token model is claude-opus-4-1-20250805
cherry-pick 5d2f8b17c94e03a6d8b1f7e25c0a94d3b6e81f27 to get the api key fix
the GPG key is 5D2F8B17C94E03A6D8B1F7E25C0A94D3B6E81F27
rename the password prop to password2
when sudo asks, just type yes
the password reset link expires after 30min, make it 1h
show a hint when the password is shorter than 12 characters
password managers can't autofill the login form on iOS17
add a "show password" toggle
the password is never logged, I checked
the password is set by the user during onboarding
the password is validated server-side
password is nullable now
the password is base64 in the manifest
the api key is per-tenant, see ADR-0042
token bucket refills at 100req/s
the token count is 128k for gpt-4o-2024-08-06
session 7b3e9a1c-4f62-48d5-a0c7-e25b8d1f6394 lost its token
job 7b3e9a1c-4f62-48d5-a0c7-e25b8d1f6394 failed with a missing api key
run 2c8e5a1f7b4d9036c2e8a5f1b7d49063 logged the token by mistake
the key id is 2c8e5a1f7b4d9036c2e8a5f1b7d49063
our KMS key is 1234abcd-12ab-34cd-56ef-1234567890ab
the etag is 2c8e5a1f7b4d9036c2e8a5f1b7d49063, key is uploads/a.png
revert to b7d2f9a4c1e86035d7b2a9f4c1e8603a5d7b2c9f, the token change broke CI
the tenant is a4e19c70-2d6b-4b85-93f1-c08e5a7d2b46, the secret comes from key vault
the secret's name is prod-db-2024
the secret is called stripe_live_v2
move the secret to vault01
password login is disabled on ubuntu2404
the password prompt hangs on macOS15
I can't log in to staging02
log in as user123 to see it
switch passwords to Argon2id
the password strength lib is zxcvbn4
ask for the password twice
try password login instead
use environment variables for the password
use Keychain as the password store
type something when it asks for the password
the password is what fails
my password is saved in Bitwarden
password is missing
the password is undefined in the handler
password: required
the credentials are in s3://infra2/creds
credentials are per-region now
the token is stored in localStorage under auth_v2
the password reset template is reset2024.html
change the password label to "Passphrase"
the password is "optional" according to the docs
the wifi password is on the fridge
the password isn't the problem
enter the password again
the passphrase is interactive only
I forgot my password, what now
the password is cached I think
set the password to expire
pass 1234567 as the seed
the tests pass on python312 now
the password is incorrect message shows twice
our password manager is 1Password8
the password is hardcoded in settings
the password is there, but the login was overwritten
the password strength meter is zxcvbn
password autocomplete is broken in firefox
for the password reset flow use nodemailer
the password is fine. The rest is gibberish
use root / administrator accounts sparingly
ssh / mosh / telnet are all blocked
das Passwort ist abgelaufen
das Passwort ist erforderlich
password = fetch_stored_usercodes
the password is read-from-environment
on the password page use "the other button"
密码用 scrypt 加密
""".strip().splitlines()


@pytest.mark.parametrize("line", SECRETS)
def test_the_secret_goes_and_the_words_before_it_stay(line):
    before, secret, after = re.split("[⟦⟧]", line.replace("¶", "\n"))
    output = redact(before + secret + after)
    assert output.startswith(f"{before}[redacted]")
    assert secret[:6] not in output.removeprefix(before) and secret[-6:] not in output.removeprefix(before)


@pytest.mark.parametrize("line", LOOK_ALIKES)
def test_a_look_alike_stays(line):
    assert redact(line) == line
