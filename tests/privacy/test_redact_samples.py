"""Invented secrets that must go and look-alikes that must stay, one on each line.

`‹hex 32›` is drawn at run time, so that nothing here looks like a real secret. In a secret's line it must be removed,
unless it is written `‹~hex 32›`. `¶` is a line end and `⇥` a tab.
"""

import json
import random
import re
import string

import pytest

from recalld.privacy import secret_rules
from recalld.privacy.redact import redact
from recalld.privacy.secret_tokens import VENDORS

MIXED = string.ascii_letters + string.digits
ALPHABETS = {
    "base32": string.ascii_uppercase + "234567",
    "base36": string.ascii_lowercase + string.digits,
    "base64": MIXED + "+/",
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase,
    "mixed": MIXED,
    "upper": string.ascii_uppercase + string.digits,
    "url": MIXED + "-_",
}


def draw(rng, style, length):
    if style == "uuid":
        return "-".join(draw(rng, "hex", size) for size in (8, 4, 4, 4, 12))
    if style in ("password", "symbols"):
        middle = draw(rng, "digits", 1) + (rng.choice("!#%^") if style == "symbols" else "")
        return draw(rng, "letters", 2) + middle + draw(rng, "mixed", length - len(middle) - 3) + "Q"
    return "".join(rng.choices(ALPHABETS[style], k=length))


def fill(template, seed):
    """Return the text, and the drawn values that are secret."""
    rng = random.Random(f"{seed} {template}")
    values = []

    def slot(match):
        value = draw(rng, match[2], int(match[3]))
        if not match[1]:
            values.append(value)
        return value

    return re.sub(r"‹(~?)(\w+) (\d+)›", slot, template.replace("¶", "\n").replace("⇥", "\t")), values


def assert_gone(values, output):
    assert values
    assert not [value for value in values if value[:8] in output or value[-8:] in output]
    assert redact(output) == output


TOKENS = {
    "1Password": [
        "ops_eyJzaWduSW5BZGRyZXNzIjoi‹base64 80›",
        "A3-‹upper 6›-‹upper 6›-‹upper 5›-‹upper 5›-‹upper 5›-‹upper 5›",
    ],
    "Adobe": ["p8e-‹mixed 32›"],
    "age": ["AGE-SECRET-KEY-1‹upper 58›"],
    "Airtable": ["pat‹mixed 14›.‹hex 64›"],
    "Aiven": ["AVNS_‹url 19›"],
    "Alibaba Cloud, Tencent Cloud": ["LTAI‹mixed 20›", "AKID‹mixed 32›"],
    "Anthropic, OpenAI, OpenRouter, DeepSeek": ["sk-ant-api03-‹url 95›", "sk-svcacct-‹url 120›", "sk-‹hex 32›"],
    "Artifactory": ["AKCp‹mixed 69›"],
    "Atlassian": ["ATATT3‹url 180›", "BBDC-‹mixed 44›"],
    "AWS access key": ["AKIA‹upper 16›"],
    "AWS Bedrock, session": ["ABSKQmVkcm9ja0FQSUtleS‹base64 110›"],
    "Axiom, WakaTime": ["xaat-‹uuid 36›", "waka_‹uuid 36›"],
    "Azure client secret": ["‹mixed 3›8Q~‹url 34›"],
    "Azure services": ["‹mixed 52›JQQJ99‹mixed 26›"],
    "Brevo": ["xkeysib-‹hex 64›-‹mixed 16›"],
    "Buildkite": ["bkua_‹hex 40›", "bkct_‹mixed 8›.‹mixed 64›", "bkua_‹hex 53›"],
    "Cloudflare": ["cfut_‹mixed 48›", "v1.0-‹hex 24›-‹hex 146›"],
    "crates.io": ["cio‹mixed 32›"],
    "Databricks": ["dapi‹hex 32›-2"],
    "DigitalOcean": ["doo_v1_‹hex 64›"],
    "Discord": ["M‹mixed 25›.‹mixed 6›.‹url 38›"],
    "Docker Hub": ["dckr_oat_‹url 32›"],
    "Doppler": ["dp.st.dev.‹mixed 43›"],
    "Dropbox": ["sl.u.‹url 140›"],
    "Dynatrace": ["dt0c01.‹upper 24›.‹upper 64›"],
    "EasyPost": ["EZAK‹mixed 54›"],
    "Facebook, Square": ["EAA‹mixed 150›", "sq0csp-‹url 43›"],
    "fal": ["‹uuid 36›:‹hex 32›"],
    "Firebase messaging": ["AAAA‹~mixed 7›:APA91b‹url 134›"],
    "Firecrawl": ["fc-‹hex 32›"],
    "Fireworks": ["fw_‹mixed 24›"],
    "Flutterwave": ["FLWSECK_TEST-‹hex 32›-X"],
    "Fly.io": ["fo1_‹url 43›"],
    "GitHub": ["ghs_‹digits 8›_eyJ‹url 30›.‹url 300›.‹url 86›", "ghu_‹mixed 36›", "github_pat_‹mixed 22›_‹mixed 59›"],
    "GitLab": ["glpat-‹url 40›.‹base36 9›", "gldt-‹url 20›", "glpat-‹url 27›.01.‹base36 9›"],
    "Google": ["AIza‹url 35›", "1//0‹url 100›"],
    "Grafana": ["glsa_‹mixed 32›_‹hex 8›", "glc_‹base64 80›"],
    "HashiCorp Terraform": ["‹mixed 14›.atlasv1.‹mixed 67›"],
    "HashiCorp Vault": ["b.AAAA‹url 120›", "hvb.‹url 140›", "s.7‹mixed 23›"],
    "Heroku": ["HRKU-‹url 60›"],
    "HubSpot": ["pat-eu1-‹uuid 36›"],
    "Hugging Face": ["hf_‹letters 34›"],
    "Infisical": ["st.‹uuid 36›.‹hex 32›.‹hex 32›"],
    "JSON Web Token": ["eyJ‹url 33›.eyJ‹url 80›.‹url 43›"],
    "LangSmith": ["lsv2_pt_‹hex 32›_‹hex 10›"],
    "Mailchimp": ["‹hex 32›-us6"],
    "Mailgun": ["key-‹hex 32›"],
    "Mapbox": ["sk.eyJ‹url 60›.‹url 22›"],
    "New Relic": ["NRAK-‹upper 27›"],
    "Nostr, Bitcoin": ["nsec1‹base36 58›", "xprv‹mixed 107›"],
    "npm": ["npms_‹mixed 48›", "npm_‹mixed 36›"],
    "NuGet": ["oy2‹base36 43›"],
    "Octopus Deploy": ["API-7‹upper 29›"],
    "OpenShift": ["sha256~‹url 43›"],
    "PEM private key in base64": ["LS0tLS1CRUdJTiBQUklWQVRF‹base64 200›"],
    "Plaid": ["access-sandbox-‹uuid 36›"],
    "PlanetScale": ["pscale_pw_‹mixed 43›"],
    "Postman": ["PMAK-‹hex 24›-‹hex 34›"],
    "Pulumi": ["pul-‹hex 40›"],
    "PyPI": ["pypi-‹url 85›", "pypi-Ag‹url 160›"],
    "ReadMe, RubyGems, Clojars": ["rdme_‹base36 70›", "CLOJARS_‹hex 60›"],
    "Replicate": ["r8_‹mixed 37›"],
    "Resend": ["re_‹mixed 8›_‹mixed 24›"],
    "Salesforce": ["5Aep861‹mixed 80›"],
    "SendGrid": ["SG.‹url 22›.‹url 43›"],
    "Sentry": ["sntrym_‹hex 64›", "sntryu_‹hex 64›", "sntrys_eyJ‹base64 150›"],
    "Shopify": ["shpss_‹hex 32›"],
    "Slack": ["xwfp-‹digits 13›-‹digits 13›-‹hex 32›", "xoxb-‹digits 12›-‹digits 13›-‹mixed 24›"],
    "SonarQube": ["sqp_‹hex 40›"],
    "Sourcegraph": ["sgp_‹hex 16›_‹hex 40›"],
    "Stripe": ["rk_test_‹mixed 99›", "whsec_‹base64 32›"],
    "Supabase": ["sbp_‹hex 40›", "sb_secret_‹url 31›"],
    "Tailscale": ["tskey-api-‹mixed 16›-‹mixed 33›"],
    "Telegram": ["‹digits 10›:AA‹url 33›"],
    "Twilio": ["SK‹hex 32›"],
    "Twitch": ["live_‹digits 9›_‹mixed 30›"],
    "Twitter": ["AAAAAAAAAAAAAAAAAAAAAB‹mixed 90›"],
    "Yandex": ["c1.‹url 90›.‹url 86›", "AQVN‹url 36›", "y0_‹url 55›"],
    "Zhipu": ["‹hex 32›.‹mixed 16›"],
    "Zuplo": ["zpka_‹hex 32›_‹hex 8›"],
}

SECRETS = r"""
mysql -u app -p‹lower 10›
redis-cli -a ‹lower 10›
echo ‹lower 10› | sudo -S true
sudo -S true <<< ‹lower 10›
db:5432:shop:app:‹lower 10›
https://example.com/a?X-Amz-Signature=‹hex 64›
$6$A‹mixed 8›$‹mixed 43›
lftp -u anna,‹lower 10› example.com
enable secret 0 ‹lower 10›
jwt.sign(claims, "‹base36 24›")
mongosh -u app -p ‹lower 10›
docker login -p ‹lower 10› example.com
twine upload -p ‹lower 10› dist/*
sqlcmd -S db -P ‹lower 10›
ldapsearch -x -w ‹lower 10›
useradd -p ‹lower 10› anna
unrar x -p‹lower 10› a.rar
ssh-keygen -t ed25519 -N ‹lower 10›
security unlock-keychain -p ‹lower 10›
openssl enc -d -k ‹lower 10›
7z x -p‹lower 10› a.7z
sshpass -p ‹lower 10› ssh box
rabbitmqctl add_user app ‹lower 10›
net user anna ‹lower 10› /add
mc alias set store https://example.com anna ‹lower 10›
tool authenticate ‹hex 40›
tool unlock ‹hex 40›
tool activate ‹hex 40›
smbclient //nas/share -U anna%‹lower 10›
sqlplus app/‹lower 10›@db
curl -u anna:‹lower 10› example.com
http -a anna:‹lower 10› example.com
curl -u ‹hex 32›: example.com
echo anna:‹lower 10› | sudo chpasswd
gh secret set NAME --body ‹lower 10›
CREATE USER a IDENTIFIED BY '‹lower 10›';
ConvertTo-SecureString "‹lower 10›" -AsPlainText
<auth-user-pass>¶anna¶‹lower 10›¶</auth-user-pass>
{"kty": "oct", "k": "‹hex 32›"}
https://hooks.slack.com/services/T01/B02/‹digits 14›
https://discord.com/api/webhooks/123/‹digits 14›
https://example.com/IncomingWebhook/‹digits 14›
https://hooks.zapier.com/hooks/catch/123/‹lower 8›/
https://mainnet.infura.io/v3/‹hex 32›
POST /webhook/‹hex 32›
scan ‹base32 16› into the authenticator
/callback?code=‹hex 32›
jdbc:oracle:thin:app/‹lower 10›@db
{SSHA}‹base64 32›
new Wallet("0x‹hex 64›")
use ‹hex 32› as the API token
here you go: zQ*7^‹mixed 16›Jx
Cookie: _gitea_session=‹hex 32›; lang=en
vault operator unseal ‹base64 44›
tracker = Tracker("‹hex 32›")
Authorization: Acme ‹uuid 36›
Authorization: AcmeKey ‹uuid 36›
TILES=‹mixed 56›
printf '‹hex 32›' | acme secret put SIGNER
backup codes: ‹digits 8›, ‹digits 8›, ‹digits 8›
API keys: ‹hex 32› ‹hex 32›
https://ping.example.com/‹uuid 36›
rtmp://live.example.com/app/‹mixed 24›
pbkdf2_sha256$600000$‹mixed 22›$‹mixed 43›=
-----BEGIN OpenVPN Static key V1-----¶‹hex 32›¶‹hex 32›¶-----END OpenVPN Static key V1-----
use ‹password 12› as the db password
I changed the admin password to Summer‹digits 4›!x and it still fails
Das Passwort für den Server lautet ‹password 10›
le mot de passe est ‹symbols 12›
la contraseña es ‹password 10›
a senha do banco é ‹password 10›
hasło do bazy to ‹password 11›
数据库密码是‹password 12›，帮我连一下
パスワードは‹password 12›です
비밀번호는 ‹password 12›입니다
API 키는 ‹mixed 32› 입니다
我的密钥：‹hex 32›
کلید API من ‹mixed 32› است
ключ от апи: ‹hex 32›
mein API-Schlüssel ist ‹mixed 28›
here's the key:¶¶‹mixed 40›
token:¶```¶‹url 43›¶```
creds are admin / ‹password 12›
ssh root@10.0.0.4 pw ‹password 10›
| user | password |¶|---|---|¶| admin | ‹password 12› |
username,password¶anna,‹password 12›
| API key | ‹mixed 32› |
acme_sk_‹mixed 32›
zpka_‹hex 32›_‹hex 8›
nvapi-‹url 64›
tvly-dev-‹mixed 32›
fc-‹hex 32› is my firecrawl key
pcsk_‹mixed 6›_‹mixed 63›
csk-‹base36 48›
sk_‹hex 48›
figd_‹url 40›
napi_‹base36 64›
rnd_‹mixed 28›
cio‹mixed 32› is the crates token
wandb login ‹hex 40›
ngrok config add-authtoken ‹mixed 27›_‹mixed 21›
vault login ‹mixed 26›
gh secret set DEPLOY --body "‹mixed 30›"
heroku config:set STRIPE_KEY=‹mixed 24› -a shop
npm config set //registry.npmjs.org/:_authToken ‹uuid 36›
git config --global github.token ‹hex 40›
keytool -list -keystore a.jks -storepass ‹password 10›
gpg --batch --passphrase '‹symbols 14›' -d a.gpg
nmcli dev wifi connect Home password ‹lower 7›
net user anna ‹password 12› /add
az login --service-principal -u app -p ‹password 30› --tenant t
java -Djavax.net.ssl.trustStorePassword=‹lower 10› -jar a.jar
kubeadm join 10.0.0.1:6443 --token ‹base36 6›.‹base36 16›
terraform apply -var 'db_password=‹symbols 14›'
helm install pg --set auth.postgresPassword=‹password 12›
mc alias set minio http://localhost:9000 admin ‹password 16›
wget --http-password=‹password 10› http://x.example.com
AUTH ‹password 16›
requirepass ‹lower 14›
<add key="ApiKey" value="‹mixed 32›" />
<property name="password" value="‹password 12›"/>
<key>APIKey</key>¶<string>‹mixed 32›</string>
<input type="password" value="‹password 12›">
#define WIFI_PASSWORD "‹lower 12›"
const char* password = "‹password 12›";
static let apiKey: String = "‹mixed 30›"
let secret = b"‹mixed 32›";
ds.setPassword("‹lower 10›");
headers.put("X-Auth-Token", "‹mixed 32›");
os.getenv("SECRET_KEY", "‹mixed 40›")
const s = process.env.JWT_SECRET || '‹mixed 20›'
password: ${DB_PASSWORD:-‹password 12›}
jwt.sign(payload, "‹mixed 32›")
await page.fill('#password', '‹symbols 12›')
requests.get(u, auth=("anna", "‹password 12›"))
mysqli_connect("localhost", "root", "‹password 12›", "shop")
variable "db_password" {¶  default = "‹password 14›"¶}
:password "‹password 12›"
app:‹password 12›@tcp(localhost:3306)/shop
amqps://u:‹symbols 14›@mq.example.com/vh
https://‹hex 32›@o1.ingest.sentry.io/42
https://maps.example.com/api?key=‹mixed 30›&q=a
https://app.example.com/reset?token=‹uuid 36›
otpauth://totp/x:anna?secret=‹upper 16›&issuer=x
https://api.example.com/w?appid=‹hex 32›
redirect=%2Fcb%3Faccess_token%3D‹mixed 32›%26a%3D1
Ocp-Apim-Subscription-Key: ‹hex 32›
PRIVATE-TOKEN: ‹url 20›
Proxy-Authorization: Basic ‹base64 22›==
curl -b 'session=‹url 40›' https://x.example.com
PRIVATE_KEY=0x‹hex 64›
SECRET_KEY_BASE=‹hex 128›
define('NONCE_SALT', '‹symbols 64›');
Unseal Key 1: ‹base64 44›
{"kty":"EC","crv":"P-256","d":"‹url 43›"}
PresharedKey = ‹base64 43›=
data:¶  tls.key: ‹base64 200›
ENCRYPTION_KEY=‹hex 64›
Access key ID,Secret access key¶AKIA‹~upper 16›,‹base64 40›
password⇥‹password 12›
PASSWORD_PROD="‹symbols 10›"
SET PASSWORD FOR 'a'@'%' = '‹password 12›';
INSERT INTO users (name, password) VALUES ('anna', '‹password 12›');
snmpwalk -v2c -c ‹password 10› 10.0.0.1
enable secret 0 ‹password 10›
card PIN is ‹digits 6›
MNEMONIC="‹lower 5› ‹lower 6› ‹lower 4› ‹lower 7› ‹lower 5› ‹lower 6›"
gmail app password: ‹lower 4› ‹lower 4› ‹lower 4› ‹lower 4›
root password on the new box is ‹password 10›, don't save it
Password (staging): ‹symbols 12›
try logging in with anna@example.com and ‹password 12›
the wifi password is "‹lower 12›"
pass: ‹password 9›
новый пароль ‹password 8›
пароль от почты: ‹lower 6›‹digits 4›
رمز دیتابیس: ‹symbols 10›
توکن ربات اینه ‹mixed 36›
管理员密码：‹digits 8›
把 token 换成 ‹mixed 40›
APIキーは「‹mixed 32›」です
DB 비번 ‹password 10›
la password è ‹password 10›
Het wachtwoord is ‹password 10›
mi clave de API es ‹hex 32›
voici ma clé API : ‹mixed 32›
şifre: ‹password 10›
Client secret value: ‹mixed 3›8Q~‹url 34›
webhook signing secret → ‹hex 64›
**API Key**: `‹uuid 36›`
Your new access token is:¶¶    ‹url 48›
export DD_API_KEY=‹hex 32›
ALGOLIA_ADMIN_KEY=‹hex 32›
AZURE_OPENAI_KEY="‹hex 32›"
MAPS_KEY=‹mixed 24›
GH_PAT=‹mixed 40›
SENTRY_DSN=https://‹hex 32›@sentry.example.com/2
REDIS_AUTH=‹password 20›
RABBITMQ_DEFAULT_PASS: ‹lower 10›
MYSQL_PWD=‹password 8› mysql shop
NEO4J_AUTH=neo4j/‹password 12›
ERLANG_COOKIE=‹upper 20›
set DB_PASSWORD=‹password 10›&& node a.js
set -gx OPENAI_KEY ‹mixed 40›
docker run -e "SA_PASSWORD=‹symbols 12›" mssql
docker build --build-arg NPM_TOKEN=‹uuid 36› .
ansible-playbook a.yml -e ansible_become_pass=‹password 10›
aws rds create-db-instance --master-user-password ‹password 14›
aws ssm put-parameter --name /app/db/password --value '‹password 14›' --type SecureString
aws secretsmanager create-secret --name db --secret-string '‹password 16›'
az keyvault secret set --name db --value ‹password 16›
vault kv put secret/app db_pass=‹password 12›
fly secrets set SESSION_KEY=‹hex 64›
printf '‹mixed 32›' | wrangler secret put API_KEY
doctl auth init -t ‹hex 64›
cargo login ‹mixed 32›
dotnet nuget push a.nupkg -k ‹base36 46›
ffmpeg -i a.mp4 rtmp://live.example.com/app/live_‹~digits 9›_‹mixed 30›
mount -t cifs //h/s /mnt -o username=a,password=‹password 10›,vers=3
xfreerdp /u:anna /p:‹password 10› /v:host
psql "host=db user=app password=‹password 12› dbname=shop"
wpa_passphrase Home ‹password 12›
psk="‹lower 12›"
ftp://anna:‹password 8›@files.example.com/a
socks5://u:‹password 10›@10.0.0.2:1080
grant_type=password&username=a&password=‹password 10›
client_id=x&client_secret=‹url 32›
{'token': '‹hex 32›', 'user': 1}
{password: '‹lower 9›'}
"apiKeys": ["‹mixed 32›", "‹mixed 32›"]
passwords:¶  - ‹password 12›
api_key: >-¶  ‹mixed 40›
password: ‹password 10› # prod
secret_key: ‹base36 32›
val token: String = "‹mixed 24›"
private static final String SECRET = "‹lower 14›";
$db_pass = "‹lower 9›";
Config { api_key: "‹mixed 32›".to_string() }
config :app, secret_key_base: "‹base64 64›"
[Environment]::SetEnvironmentVariable("API_KEY", "‹mixed 32›", "User")
xhr.setRequestHeader('Authorization', 'Bearer ' + '‹mixed 40›')
new SecretKeySpec("‹mixed 16›".getBytes(), "AES")
bcrypt.hash("‹password 10›", 10)
<wsse:Password Type="text">‹password 12›</wsse:Password>
<ApiKey>‹uuid 36›</ApiKey>
x-goog-api-key: ‹mixed 39›
Authorization: AWS4-HMAC-SHA256 Credential=x, Signature=‹hex 64›
Authorization: DeepL-Auth-Key ‹uuid 36›:fx
> authorization: bearer ‹base36 30›
Cookie: _app_session=‹base64 60›
Error: invalid api key "‹mixed 32›" provided
INFO login ok user=anna token=‹url 32› ip=10.0.0.1
Enter password: ‹password 10›
license key ‹upper 5›-‹upper 5›-‹upper 5›-‹upper 5›-‹upper 5›
LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVktLS0tLQ‹base64 200›
xprv‹mixed 107›
nsec1‹base36 58›
tgp_v1_‹url 43›
jina_‹hex 32›‹url 28›
apify_api_‹mixed 36›
sntrys_‹base64 120›
pat_‹mixed 64›
CFPAT-‹url 43›
dd.api.‹mixed 40›
ok the staging login is deploy:‹password 12›
sudo password: ‹password 8›
Use this token for the bot ‹url 44›
reset it, new pw is ‹symbols 10›
the passphrase for the ssh key is ‹password 16›
Here are the keys. Public: ‹~mixed 20›, secret: ‹mixed 40›
secret=‹base64 27›=
пароль root'а ‹password 10›
токен доступа — ‹url 40›
گذرواژه جدید ‹password 9› هست
服务器账号 root 密码 ‹password 10›
令牌为‹hex 40›
パスワード：‹symbols 10›
액세스 토큰: ‹url 40›
Kennwort: ‹password 9›
mon token est ‹mixed 30›
minha chave é ‹mixed 32›
lösenordet är ‹password 10›
CLOUDINARY_URL=cloudinary://‹~digits 15›:‹url 27›@demo
MAIL_PASSWORD=‹lower 16›
NEXTAUTH_SECRET=‹base64 43›=
TF_VAR_admin_password=‹password 12›
WEBHOOK_SIGNING_KEY: ‹hex 40›
BASIC_AUTH=admin:‹password 12›
GRAFANA_CREDENTIALS="admin:‹password 12›"
DATADOG_APP_KEY=‹hex 40›
RAILS_MASTER_KEY=‹hex 32›
KEYSTORE_PWD=‹password 8›
storePassword '‹password 10›'
signing.password=‹password 10›
sasl.jaas.config=x required username="a" password="‹password 12›";
bind_password: "‹symbols 12›"
auth_pass ‹password 8›
  access-token: ‹uuid 36›
oauth_token: ‹hex 40›
"private_key_id": "x", "client_secret": "‹url 24›"
{"SecretAccessKey": "‹base64 40›", "Expiration": "x"}
{"Name": "DB_PASSWORD", "Value": "‹password 14›"}
{"key": "api_token", "value": "‹mixed 24›"}
[{"keyName":"key1","value":"‹base64 86›=="}]
"secret": "‹base36 20›"
stringData:¶  api-key: ‹mixed 24›
openai.api_key = "‹mixed 28›"
app.secret_key = '‹lower 16›'
app.config['SECRET_KEY'] = '‹hex 24›'
smtp.login("a@example.com", "‹lower 16›")
Redis(host="h", password="‹password 20›")
GraphDatabase.driver(uri, auth=("neo4j", "‹password 12›"))
.withPassword("‹password 10›")
token := "‹hex 32›"
var apiSecret = '‹mixed 20›';
local password = "‹password 9›"
my $pass = '‹password 9›';
api_key <- "‹mixed 32›"
<Input apiKey={"‹mixed 32›"} />
<meta-data android:name="com.maps.API_KEY" android:value="‹mixed 32›"/>
<string name="api_secret">‹mixed 32›</string>
connectionString="Data Source=a;Pwd=‹password 10›;"
curl -X POST -d 'user=a&pass=‹password 10›' https://x.example.com
curl --header "apikey: ‹mixed 32›" https://x.example.com
curl --oauth2-bearer ‹url 40› https://x.example.com
mongodump -u a -p ‹password 12› --db x
influx setup -u a -p ‹password 12›
clickhouse-client --password '‹password 12›'
kubectl config set-credentials a --token=‹mixed 40›
gitlab-runner register --registration-token ‹url 20›
./config.sh --url https://x.example.com --token ‹upper 29›
tailscale up --authkey ‹mixed 30›
sonar-scanner -Dsonar.login=‹hex 40›
ALTER ROLE app PASSWORD '‹lower 10›';
CREATE LOGIN a WITH PASSWORD = N'‹symbols 12›';
wss://stream.example.com/ws?auth=‹mixed 32›
https://x.example.com/hook?secret=‹mixed 16›
https://oauth2:‹url 24›@gitlab.example.com/a.git
smtp://a%40b.com:‹password 12›@smtp.example.com:587
X-Vault-Token: ‹mixed 26›
x-hasura-admin-secret: ‹lower 14›
Authorization=Bearer%20‹mixed 40›
waka_‹uuid 36›
sk_test_‹mixed 24›
ory_pat_‹mixed 32›
xaat-‹uuid 36›
pul-‹hex 40›
npg_‹mixed 12›
acme_‹hex 48›
try ‹base64 43›= instead
try ‹base64 86›== instead
try ‹url 40› instead
Client Secret¶‹hex 32›
kind: Secret¶metadata:¶  name: db¶data:¶  url: ‹base64 60›¶  host: ‹base64 12›
htpasswd -bc users anna ‹lower 12›
│ api_key │ ‹hex 32› │
U: anna P: q7#Z‹mixed 10›x
root / ‹password 14› on the new box
signIn('anna@example.com', '‹password 14›')
new UsernamePasswordCredentials("anna", "‹password 12›")
app:‹password 14›@db.example.com:5432/shop
I rotated the password. New one is ‹password 12›
Here is the API key. ‹hex 32›
api key for the weather ‹hex 32›
my key: ‹uuid 36›
cy.get('[data-cy=password]').type('‹password 12›')
btoa('anna:‹password 12›')
echo -n '‹password 16›' | base64
printf '%s\n' '‹password 12›' | sudo -S ls
sudo -S ls <<< '‹password 12›'
gh auth login --with-token <<< ‹hex 40›
poetry config http-basic.corp anna ‹password 12›
bundle config gems.example.com anna:‹password 12›
lftp -u anna,‹password 12› example.com
useradd -p ‹password 12› anna
"args": [¶  "--token",¶  "‹hex 32›"¶]
<password><![CDATA[‹symbols 12›]]></password>
DB_PASSWORD=john.‹lower 9›
tk_‹base36 29›
signtool sign /f a.pfx /p ‹password 12› a.exe
<auth-user-pass>¶anna¶‹password 12›¶</auth-user-pass>
ADMINPW=‹password 9›
MAIL_PASSWORD=‹lower 4› ‹lower 4› ‹lower 4› ‹lower 4›
https://chat.example.com/hooks/‹base36 26›
https://example.com/reset-password/‹url 43›
secret_id=‹uuid 36›
"primaryKey": "‹hex 32›"
token_for_ci=‹hex 32›
deploykey=‹hex 32›
tool --key pass:‹lower 9›
""".strip().splitlines()

LOOK_ALIKES = r"""
login breaks on Safari17, or is it Postgres15?
redis.connect("cache01", 6379)
gh auth switch --user anna1990
all checks pass (ruff/mypy/flake8)
first pass: 3f2a1bc
BUILD_ID=‹mixed 24›
UUID("‹hex 32›")
If-None-Match: "‹mixed 27›"
card 4242 4242 4242 4242
the password field uses argon2id with 64MiB
password reset emails go out through SES since v2.14.0
Fixed the password bug in a3f9c21
The token refresh was fixed in ‹hex 40›
session_id: ‹uuid 36›
"sessionId":"‹uuid 36›"
msg_01‹mixed 22›
chatcmpl-‹mixed 29›
price_1‹mixed 23›
pk_live_‹mixed 24›
user_2‹mixed 26›
Idempotency-Key: ‹uuid 36›
primary key ‹uuid 36› already exists
nextPageToken: "‹mixed 24›"
key={item.id}
<li key="row-12345678">
keyboard: "en-US-intl2"
author: Anna‹digits 4›
Authorization: required
auth: oauth2
auth_method: client_secret_post
secretName: tls-cert-2024
secretKeyRef:¶  name: db-creds¶  key: password
existingSecret: postgres-credentials
secrets: inherit
password: z.string().min(8)
password: req.body.password,
password = getpass.getpass()
password = input("Password: ")
password: Optional[str] = None
password VARCHAR(255) NOT NULL,
password = models.CharField(max_length=128)
pub password: Secret<String>,
Password string `json:"password"`
"password": "Enter your password"
"password": "Passwort"
"forgotPassword": "Forgot password?"
"password": "パスワード"
PASSWORD_REGEX = r"^(?=.*\d).{8,}$"
const TOKEN_KEY = "auth_token_v2"
eos_token = "<|im_end|>"
token = tokens[i+1]
token_count=123456789
tokens: 1234567
TOKEN_ADDRESS=0x‹hex 40›
token: 0x‹hex 40›
gpg --recv-keys ‹hex 40›
signingkey = ‹upper 16›
ssh -i ~/.ssh/id_ed25519 -p 2222 host
--key server.key --cert server.crt
--password-file /etc/restic/pw
use --password to set it, or --token for CI
git log -p --author=anna2
mysql -h db -P3306 -u root -p
docker login -u ci -p $CI_TOKEN
curl -u "$USER:$PASS" https://x.example.com
postgres://user:password@localhost/db
postgres://<user>:<pass>@host
https://registry.npmjs.org/@types/node
git@github.com:acme/shop.git
image: ghcr.io/acme/app:1.2@sha256:‹hex 64›
--- PASS: TestAuth2Token (0.00s)
pass: 128, fail: 0
bypass=true2
compass: north1
pwd: /Users/anna/shop
echo "pwd=$(pwd)"
KMS key arn:aws:kms:us-east-1:‹digits 12›:key/‹uuid 36›
ssh-rsa AAAAB3NzaC1yc2E‹base64 200› anna@host
client_id=‹hex 32›
ipfs://Qm‹mixed 44›
https://youtu.be/‹url 11›
nonce="‹base64 22›=="
i-0‹hex 16› is stopped
01‹upper 24› was processed
web-‹hex 10›-‹base36 5› CrashLoopBackOff
/tmp/pytest-of-anna/tmp‹base36 8›/test_token0
migrations/20240101120000_add_password_reset_tokens.sql
feature/PROJ-1234-rotate-api-keys-2024
API_KEY=sk-...
OPENAI_API_KEY=sk-your-key-here
token: YOUR_TOKEN_2
password: "{{ vault_db_password }}"
password: !vault |
password = var.db_password
password: op://vault/db/password
Password: must contain a digit
password: too short
error: password authentication failed for user "app1_rw"
密码使用bcrypt加密，长度至少8位
パスワードは8文字以上、SHA-256でハッシュ化します
토큰은 localStorage에 저장됩니다
ключ сортировки created_at_2024
Das Passwort wird mit PBKDF2-HMAC-SHA256 gehasht
Cookie: theme=dark; lang=en-US
set the password in config/app2.yml
the password is stored in AWS SecretsManager
Basic authentication is disabled
credentials: 'include'
keyframes: fadeIn200ms
pin: GPIO17
pin numpy to 1.26.4
salt = bcrypt.gensalt(12)
12:30:45:123:4567
Ctrl+K is the key for search
The API key is read from ANTHROPIC_API_KEY at startup
The password is too short, see RFC8018 section 4
the secret is rotated every 30days by lambda-rotate-v2
token budget is 200k, model claude-sonnet-4-5-20250929
tokens used by gpt-4o-mini-2024-07-18
password prompt appears on Ubuntu22.04 only
the password for user42 was reset
password must match /^[a-z0-9]{8,}$/
Password updated at 2024-05-01T10:00:00Z
password policy: NIST800-63B
set password via `psql -c '\password'`
auth middleware in packages/server/src/auth2/handler.ts
Key files: src/a1.ts, src/b2.ts
Key insight: useSyncExternalStore avoids tearing
key: "settings.profile.title2"
key = f"user:{user_id}:v2"
queryKey: ['todos', 5]
s3_key = "uploads/2024/‹hex 16›.png"
"Key": "logs/‹uuid 36›.gz"
api_key_id: ‹mixed 20›
token_hash = "‹hex 64›"
password_changed_at: 1714557600
passwordStrength: 'weak'
showPassword: false
confirmPassword: '',
password: formData.password2
password: hashedPassword
password=db_password,
password = config["db"]["password"]
password := os.Getenv("PW")
password: ENV['DB_PASSWORD']
password: <%= ENV["PW"] %>
PASSWORD=$1
PASSWORD="$(cat /run/secrets/pw)"
read -s -p "Password: " PASSWORD
grep -rn "password=" src/
grep -E 'token|secret|password' -r .
type="password" name="password" autocomplete="current-password"
<label for="password">Password</label>
<Password>{value}</Password>
PASSWORD = "password"
INVALID_PASSWORD = "Invalid password"
ERR_BAD_PASSWORD = "bad_password"
RESET_PASSWORD: 'auth/RESET_PASSWORD'
resetPassword: '/auth/reset-password'
password: 'required|min:8'
password: { type: String, required: true }
password: text("password").notNull()
| password | varchar(255) | hashed |
| Name | Token |¶|---|---|¶| Primary | color-blue-500 |
@param password the user's password
:param password: The password to check
password (str): plain text
token: Token<'a>,
Token::Ident(name) => {}
secret: Secret32
Authorization: Bearer <token>
Authorization: Bearer YOUR_ACCESS_TOKEN
WWW-Authenticate: Bearer realm="api", error="invalid_token"
"authors": ["Anna <a1@example.com>"]
Co-Authored-By: Claude <noreply@anthropic.com>
"jsonwebtoken": "^9.0.2"
"next-auth": "5.0.0-beta.25"
passport-jwt@4.0.1
js-tokens: 4.0.0
AUTH0_DOMAIN=dev-‹base36 16›.us.auth0.com
GOOGLE_CLIENT_ID=‹digits 12›-‹base36 32›.apps.googleusercontent.com
RECAPTCHA_SITE_KEY=6L‹url 38›
STRIPE_PUBLISHABLE_KEY=pk_test_‹mixed 40›
SSH_AUTH_SOCK=/tmp/ssh-‹mixed 10›/agent.123
KEY_VAULT_NAME=kv-prod-01
secret_arn = "arn:aws:secretsmanager:us-east-1:1:secret:db-‹mixed 6›"
projects/p1/secrets/db-pass/versions/3
traceparent: 00-‹hex 32›-‹hex 16›-01
x-amz-cf-id: ‹url 54›==
X-Amz-Request-Id: ‹upper 16›
/nix/store/‹base36 32›-openssl-3.0.13
bafybei‹base36 52›
tx 0x‹hex 64› reverted
sent to bc1q‹base36 38›
wrkspc_01‹mixed 22›
gid://shopify/Product/‹digits 13›
node_id: "PR_kwDO‹url 12›"
https://www.figma.com/file/‹mixed 22›/Auth?node-id=1-2
https://x.example.com/?utm_source=a&fbclid=‹url 60›
https://open.spotify.com/track/‹mixed 22›?si=‹hex 16›
container ‹hex 64› exited
//# sourceMappingURL=data:application/json;base64,eyJ2ZXJzaW9uIjoz‹base64 80›
Sec-WebSocket-Key: ‹base64 22›==
docker run -p 5432:5432 -u postgres db
zip -r out.zip dist -x "*.map"
scp -P 2222 a.txt anna@host:/tmp
npm login --scope=@acme2
fe80::1ff:fe23:4567:890a
mailto:anna@example.com
Введите пароль и нажмите Enter
пароль передаётся через переменную DB_PASSWORD2
رمز عبور با SHA256 هش می‌شود
密码保存在 config/db1.yaml 中
キーボードショートカットは Ctrl+Shift+F10
비밀번호 검증은 validatePassword()에서 합니다
La contraseña caduca en 90 días
all 1234 tests pass on node22-alpine
We should never log the password or token in handler2.go
The key is to memoize computeLayout3D
Token usage dropped from 152,300 to 98,120
password hashing moved to scrypt N=16384
the secret lives in 1Password under Shared-Infra
API key auth was added in PR #1234
the access token expires after 3600s
the private key is in ~/.ssh/id_rsa2
store the password in keychain (macOS14+)
Password reset flow: step1 -> step2
The password is encrypted with AES-256-GCM
password is base64-encoded
token is undefined in useAuth0()
auth fails with error AADSTS700016
password rejected: ORA-01017
Invalid password (SQLSTATE 28P01)
secret scanning flagged commit ‹hex 12›
the key ‹hex 8› was not found in the map
key: ${{ runner.os }}-node-${{ hashFiles('**/package-lock.json') }}
restore-keys: v1-deps-
key: feature_flag_new_checkout_v2
"key": "ctrl+shift+p"
hotkey: "Cmd+Shift+1"
sortKey: "ORDER#2024-01-01"
accessKey="s"
licenseKey: process.env.LICENSE_KEY!
apiKey: import.meta.env.VITE_KEY,
api_key = st.secrets["k"]
api_key=None,
api_key = args.api_key or os.environ.get("K")
token = await getToken({ req })
token = header[7:]
tokens = enc.encode(text)[:4096]
secret = base64.b64decode(s3_secret)
self._password = kwargs.pop("password", None)
password = sys.argv[2]
password = form.cleaned_data.get("password1")
user.password = await hash(pw, 12);
password: Yup.string().required()
password?: string | null;
password: str = Field(min_length=8)
val password: String,
passwordEncoder: BCryptPasswordEncoder
password_field: "passwd"
password_cmd = "pass show mail"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_USER_MODEL = "accounts.User"
AUTH_PROVIDER=auth0
token_endpoint_auth_methods_supported: ["private_key_jwt"]
jwt: HS256
credentials: service-account-2024.json
GOOGLE_APPLICATION_CREDENTIALS=/secrets/sa-1.json
credentialsId: 'docker-hub-2'
secret: !secret mqtt_password
password: ((db-password))
password = data.vault_generic_secret.db.data["pw"]
password: !Ref DBPassword
Password=%DB_PASS%
-Password $securePw
password=#{password}
WHERE password = ? AND id = 2
SET password = :password
--token TOKEN   the token to use
--password PASSWORD
--max-tokens 100000
--api-key-env OPENAI_KEY2
openssl genrsa -out key.pem 4096
ssh-keygen -t ed25519 -N "" -f id
redis-cli -h cache -p 6379 keys '*'
kubectl get secret db-creds-v2 -o yaml
gh auth login --hostname ghe2.example.com
https://example.com/login?next=/a&lang=en
http://[::1]:8080/a@b
https://medium.com/@anna/a-post-‹hex 12›
rel_‹upper 26›
CHANGE-Id: I‹hex 40›
_next/static/‹url 21›/_buildManifest.js
class="css-‹base36 7› sc-‹letters 6›"
_ZN4core3fmt9Formatter9write_str17h‹hex 16›E
ключ кэша: user_profile_v2
токен истекает через 3600 секунд
密钥长度为 2048 位
トークン数は 128000 です
docker run -e POSTGRES_PASSWORD postgres:16
re.compile(r"token=([A-Za-z0-9]+)")
HEX_PAT = "[0-9A-Fa-f]{1,4}"
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
names = [¶    "passwd",¶    "u8vector",¶]
socks5://<user>:<password>@proxy-host
Qm‹mixed 44› is pinned
open 1‹url 43› in Drive
"checksum": "‹base64 43›="
Fix the token¶‹hex 40›
‹base64 30›9jwt9‹base64 29›¶7‹mixed 63›¶‹base64 64›
kind: ConfigMap¶metadata:¶  name: db¶data:¶  host: db.internal
System.Core, publicKeyToken=‹hex 16›
{"key": "‹hex 24›"}
fields = ["password", "address2line"]
tool --password --verbose
password = "MISSING_VALUE"
the commit that broke auth: ‹hex 40›
secret = "projects/123456/secrets/db/versions/1"
$token = bin2hex(random_bytes(32));
STRIPE_SECRET_KEY=sk_test_...
STRIPE_KEY=pk_test_‹mixed 24›
date +%Y%m%dT%H%M%S2 and Next@15canary and My%20File%20v2B
""".strip().splitlines()


FILLED = [fill(template, seed) for template in SECRETS for seed in range(3)]


def test_every_vendor_has_a_sample():
    assert TOKENS.keys() == VENDORS.keys()


@pytest.mark.parametrize("rule", secret_rules.RULES, ids=lambda rule: rule.name)
def test_every_rule_has_a_sample_that_needs_it(rule, monkeypatch):
    others = {word: [other for other in rules if other != rule] for word, rules in secret_rules._BY_TRIGGER.items()}
    monkeypatch.setattr(secret_rules, "_BY_TRIGGER", others)
    matching = [(text, values) for text, values in FILLED if re.search(rule.pattern, text)]
    assert any(value[:8] in redact(text) for text, values in matching for value in values)


@pytest.mark.parametrize("vendor", TOKENS)
@pytest.mark.parametrize("around", ["{}", "it fails with {}, why?", "/v1/{}/x", "echo 'a\\n{}'", "试试{}吧"])
def test_a_token_needs_no_context(vendor, around):
    for template in TOKENS[vendor]:
        token, values = fill(template, 0)
        assert_gone(values, redact(around.format(token)))


@pytest.mark.parametrize("template", SECRETS)
def test_a_secret_is_removed(template):
    for seed in range(3):
        text, values = fill(template, seed)
        assert_gone(values, redact(text))
        assert_gone(values, redact(f"First this:\n{text}\nThen that.".replace("\n", "\r\n")))


@pytest.mark.parametrize("template", LOOK_ALIKES)
def test_a_look_alike_stays(template):
    for seed in range(3):
        text, _ = fill(template, seed)
        assert redact(text) == text


def test_damaged_samples_settle_in_one_call():
    rng = random.Random(0)
    samples = [fill(template, 0)[0] for template in SECRETS + LOOK_ALIKES]
    for _ in range(2000):
        text = rng.choice([" ", "\n", ""]).join(rng.sample(samples, 3))
        cut = rng.randrange(len(text))
        text = text[:cut] + rng.choice(['"', "\\", "\0", "\ud800", "[redacted]", "="]) + text[cut + 1 :]
        once = redact(rng.choice([text, json.dumps(text)]))
        assert redact(once) == once
