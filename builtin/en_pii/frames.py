"""Sentences, forms and bits of code with places for values. A language model wrote them.

`{kind}` takes a value of that kind, and `<one|other>` one of its choices. `‹` and `›` stand for
angle brackets.
"""

# ruff: noqa: E501
import random
import re
from collections.abc import Iterator

from en_pii.values import Value, Values

_NUMBERED = """account|order|case|passport|invoice|policy|claim|ticket|customer|member|membership
    |reference|booking|tracking|serial|employee|student|patient|licence|license|driver's license
    |driving licence|social security|national insurance|tax|card|credit card|bank account|routing
    |application|file|docket|registration|transaction|confirmation|contract|loan|badge|record
    |medical record|insurance|shipment|complaint|appeal|permit|visa|device|identity card|receipt"""
_NUMBERED = _NUMBERED.replace("\n    ", "")
_SHORT_NAMES = "SSN|ID|IBAN|MRN|PIN|VIN|NHS no.|EIN|TIN|IMEI|Ref|Ref.|acct|A/C|CVV|plate|token|DL"
_CUE = f"<{_NUMBERED}> <number|number|no.|No.|#|ID|id|code|ref|reference|nr>"
_CUE = f"<{_CUE}|{_CUE}|{_CUE}|{_SHORT_NAMES}>"
_WHO = "<{person}|{person}|{first}|{title} {last}|{title} {person}>"
_DETAIL = "<{Word}|{word}|{short}|Qty|Size|Room|Seat|Age|Page|Total|exp|Lot|Table><|||:> {reading}"
_ASK = "<Please|Could you|Can you|Kindly|I need you to|We will|They did not|Don't forget to>"

SENTENCES = f"""
<My|Your|His|Her|The|Our> {_CUE} <is|was|is:|should be|reads|has changed to> {{code}}<.||, thanks.>
{_ASK} <check|cancel|update|close|look up|refund|confirm|quote> <{_NUMBERED}> <#|no. |number ||>{{code}}<.|?| today.| for {_WHO}.>
<I am writing about|Any news on|Regarding|Re:|There is a problem with|What happened to> <my |the |><{_NUMBERED}> <#|no. ||>{{code}}<.|?|, opened on {{date}}.>
The <{_NUMBERED}> (<no.|No.|ref.|ID|number> {{code}}) was <filed|opened|lodged|approved|rejected|issued|sent> <by|to|for> {_WHO}<.| on {{date}}.>
The <court|office|panel|clerk> <joined|examined|listed|closed> <cases|applications|claims|files> <nos.|Nos.|numbers> {{code}}<,| and> {{code}}< and {{code}}|>.
<Accounts|Orders|Invoices|Tickets|Claims|Files|Cases|Numbers> {{code}}, {{code}}<, {{code}}|><, {{code}}|> <and|or> {{code}} <were closed|are missing|belong to {_WHO}>.
{{id}} <was|has been|is not|could not be> <blocked|found|charged|shipped|activated|matched|verified><.| by {_WHO}.>
<Use|Enter|Try|I tried|They gave me|Pay into|Transfer {{price}} to|It was charged to|Search for> {{id}}<.| instead.| and tell me what happens.>
<The card|My card|The account> ending <in |with |>{{code}} <was declined|has expired|belongs to {_WHO}>.
<My|The|Your temporary> <password|passcode|API key|access token> is {{secret}}<.||, keep it safe.>
<My name is|I'm|I am|This is|It's|Call me|They call me|Hi, I'm|You are speaking with|Ask for> {_WHO}<.|, from {{org}}.| and I live in {{place}}.|, a {{job}}.>
<Hi|Hello|Dear|Hey|Thanks|Thank you|Good morning|Sorry|Congratulations><,||> {_WHO}<,|!|.|, how are you?|, your order has shipped.>
{_WHO} <said|wrote|called|asked|replied|agreed|complained|signed|testified|was admitted|resigned|will attend>< on {{date}}| yesterday| that it cost {{price}}| twice|>.
{_ASK} <tell|ask|thank|invite|remind|copy|add|meet|forward this to|speak to> {_WHO}< and {_WHO}|, {_WHO} and {_WHO}||><.|?| before {{time}}.>
<My|Her|His|Our|Their> <son|daughter|wife|husband|mother|manager|doctor|lawyer|neighbour|friend|tenant><,|> {_WHO}<,|> <is|turned|has been|was> <{{amount}} years old|unwell|in {{place}}|at {{org}}>.
<The claimant|The defendant|The patient|The witness|The tenant|The author> was <represented|examined|seen|assisted|questioned> by {_WHO}<, a {{job}}| of {{org}}|, who practises in {{place}}|>.
<Present|Attendees|Authors|Cc|To|Signed|Judges|Starring|Written by|Thanks to><:|> {{person}}, {{person}}<, {{person}}|>< and|,|;> {{person}}<.|>
{{last}}<'s| and {{last}}'s> <report|letter|car|claim|flight|appeal|song|account> <was late|is missing|has arrived|was dismissed>.
<My|Her|His|The> <first name|surname|last name|maiden name|family name|middle name|nickname> <is|was> <{{first}}|{{last}}><.||, not {{last}}.>
<I|We|She|He|They|{_WHO}> <live|lives|lived|moved|works|stayed|grew up|can be found> <at|at|to|on|near> {{address}}<.|| since {{date}}.| with {_WHO}.>
{_ASK} <send|ship|deliver|post|bring|return|forward> <it|the parcel|the bill|my card|everything> to <{_WHO}, |{{org}}, ||>{{address}}<.|?|| by {{date}}.>
<My|Our|The|Her|Your> <new |old |billing |home |postal |delivery |registered ||>address <is|is:|was|has changed to|is now> {{address}}<.||, please update it.>
<The office|The shop|The flat|The property|The clinic|The party|The accident|{{org}}> <is|was|is located|is situated|opened> at {{address}}<.|, next to the station.| and closes at {{time}}.>
<Meet me|Pick me up|Wait|Drop it off|The taxi stopped|Police were called> <at|outside|opposite> <{{address}}|{{address}}|the corner of {{street}} and {{street}}><.| at {{time}}.>
<I live|She lives|Our house is|He rents a room|They own a flat> <on|in|off> {{street}}<.|, in {{place}}.>
<My|The|Their> <zip|zip code|ZIP|postcode|postal code> is {{postcode}}<.|>
{{address}} <is where I live|was sold for {{price}}|is the wrong address|is for rent>.
<Call|Phone|Ring|Text|Reach|Contact|Fax> <me|us|{_WHO}|the office> <on|at> {{phone}}<.|| or {{email}}.| after {{time}}.>
<My|His|Her|The> <phone|mobile|cell|fax|work|contact|home> <number |>is {{phone}}<.||, if that helps.>
<I got a call|I keep getting messages|A text came|Nobody answers> <from|on> {{phone}}<.| about {{price}}.>
<Write to|Email|Reply to|Send a copy to|My email is> {{email}}<.|| before {{date}}.>
<My|The|His|Her> <username|user name|login|handle|gamertag|screen name|account name|Skype> is <@|||>{{user}}<.|| if you want to add me.>
<User|user|Member|Account|Player> {{user}} <logged in|was banned|reset the password|posted a reply|cannot sign in>< at {{time}}| from {{id}}|>.
<Posted|Submitted|Edited|Reported|Reviewed|Assigned> <by|to> <{{user}}|@{{user}}|{{person}}>< on {{date}}| {{amount}} days ago|>
{{date}} {{time}} <INFO|WARN|ERROR|DEBUG> <login failed for|session opened for|request from|deleted> <user {{user}}|user={{user}}|{{person}}|id={{id}}>< status={{amount}}| in {{measure}}|>
<It costs|The total is|We paid|Your balance is|They were awarded|The fee rose to|Refund of|I was charged> {{price}}<.| on {{date}}.| for {{amount}} items.| for order {{code}}.>
<Upgrade to|We run|This was fixed in|It needs|I installed|Since> <version |Python |release |build |firmware ||>{{version}}<.| or later.| on {{product}}.>
<See|Under|According to|As set out in|This breaches|Pursuant to> <section|Section|Article|clause|paragraph|Rule|§|chapter|Table|Figure|page|item|Schedule|Annex> {{section}}<.| of the Act.| above.| of the agreement.|, {_WHO} may appeal.>
<We sold|There were|It has|About|I ordered|The account shows|The case involved|The number rose to> {{amount}} <units|people|rows|orders|accounts|cases|points|tickets|pages><.| in {{date}}.| in {{place}}.>
<It weighs|The limit is|Set it to|Take|The size is|It reached> {{measure}}<.| or {{measure}}.| at {{time}}.>
<Sales|Revenue|The population|The count|Output|The budget|Mileage|The score> <rose to|fell to|was|reached|is about|went from {{sum}} to> {{sum}}<.| in {{date}}.| last year.|, up from {{sum}}.>
<We meet in|Go to|Take|Look at|It is in|Please review|I am in|Open|They moved to> <Room|Hall|Building|Gate|Route|Highway|Bus|Ward|Class|Issue|{{short}}|Week|Phase> {{reading}}<.|| at {{time}}.|, then call {_WHO}.>
{{last}} <v.|v|vs.|and|&|with> {{last}}<, {{citation}}.| was decided in {{date}}.| is on at {{time}}.>
<Mark|Bill|Grant|Pay|Check|Chase|Will you send|May I see|Sign|Book|Hope you like|Add|Fix> <the|this|my|every|a> {{word}}<.|| now.| for {_WHO}.>
<I bought a|It works with|We follow|They tested for|Is there a fix for|Compare it with> {{product}}<.|?| and {{product}}.>
<See|Compare|As held in|Reported at> {{citation}}<.| ({{date}}).|; {{citation}}.>
<Room|Gate|Floor|Line|Step|Level|Platform|Route|Error|Port|Question|Episode> {{section}} <is closed|comes next|was skipped|failed>.
<I work|She worked|He applied|{_WHO} is a {{job}}> <at|for|with> {{org}}<.| in {{place}}.| since {{date}}.>
<I was born|{_WHO} was born|We met|It happened|They arrived> <in {{place}}|on {{date}}|in {{place}} on {{date}}>.
""".strip().splitlines()

ASIDE = (
    f"< ({_CUE} {{code}})|, {_CUE} {{code}},| ({{id}})|, of {{address}},| ({{phone}})| ({{user}})>"
)
"""What may follow a name in real text."""

# A form's fields, each with the kind of its value.
FIELDS = {
    "<Name|Full name|Customer|Patient|From|To|Attn|Contact|Author|Signed|Employee|Owner>": _WHO,
    "<First name|Given name|Forename>": "{first}",
    "<Last name|Surname|Family name>": "{last}",
    "<Username|User|Login|Handle>": "{user}",
    "<Address|Street|Ship to|Billing address|Home|Location>": "{address}",
    "<Postcode|ZIP|Postal code>": "{postcode}",
    _CUE: "{code}",
    f"<{_CUE}|id|key>": "{id}",
    "<Password|Secret|API key>": "{secret}",
    "<Phone|Tel|Tel.|Mobile|Fax|Cell|Office>": "{phone}",
    "<Email|E-mail|Mail>": "{email}",
    "<Company|Employer|Organisation>": "{org}",
    "<City|Country|Place of birth>": "{place}",
    "<Date|DOB|Date of birth|Sent|Due|Created>": "{date}",
    "<Total|Amount|Price|Balance>": "{price}",
    "<Quantity|Count|Age|Pages|Score|Size>": "{amount}",
    "<Version|Build>": "{version}",
    "<Title|Role|Occupation>": "{job}",
    "<Status|Type|Subject|Category|Name>": "{word}",
    "<Model|Item|Product>": "<{product}|{Word}|{Word} {word}>",
    "<{word}|{word} {word}>": "<{Word}|{word}|{reading}>",
}
LAYOUTS = [
    "<Regards|Best|Thanks|Sincerely|Cheers|Yours faithfully>,\n{person}<\n{job}|><\n{org}|><\n{address}|><\n{phone}|><\n{email}|>",
    "{person}<\n{org}|><\n|, >{address}<\n{phone}|>",
    "<{first}|{user}|{person}>: <hi|thanks {first}|ask {person}|are you there?|it is {price}>",
    "<[{time}] ||>‹<{user}|{user}|{first}>› <hi|thanks {user}|{user}: try {word}|ask {first} lol|ok>",
    "<From|To|Cc>: <{person} ‹{email}›|{person}/{short}/{short}|{person}; {person}>",
    "<{person}|{person}|{first}|{last}|{user}|{address}|{address}|{id}|{id}|{phone}|{email}>",
    "<{word}|{job}|{org}|{place}|{date}|{price}|{amount}|{version}|{measure}|{product}|Yes|None|N/A>",
    "<{Word}|{Word}|{Word} {word}|{Word} {Word}|{word} {word}|{Word}, {word} and {word}><|.|!|?|:>",
    f"{_DETAIL}<, |; | / | >{_DETAIL}<|.>",
    f"<{{address}}|{{person}}|{{id}}|{{phone}}><\n|, | / | - | >{_DETAIL}<|, {_DETAIL}|, {{price}}>",
    "<{address}|{person}|{id}><\n|. ><{Word} {word} {word}|{Word}|{date}|{price}|{phone}|{email}>",
    "{date} {time} <INFO|WARN|ERROR|DEBUG> {word} <{word}|failed|done> <{word}={amount}|user={user}>",
    "{person}<, |\t| ; >{id}<, |\t| ; ><{address}|{date}|{phone}><, |\t| ; >{price}",
]
# As `redaction.pages` shows attributes, styles and scripts to the model.
CODE = [
    "class: <{word}|{word}-{word}|btn btn-primary|col-md-{amount}|nav-item active|{word}__{word}>",
    "<id|name|type|rel|role|for|target|lang|method>: <{word}|{word}-{word}|text|en|_blank|main>",
    "<href|src|action>: </{word}/{word}.html|/static/{word}.css|#{word}|/img/{word}.png|{word}.js>",
    "<width|height|tabindex|colspan|maxlength>: {amount}",
    "<style: |.{word} |><color: {colour}|margin: 0 {measure}|font-family: Arial|display: none>",
    "<alt|title|value|content|data-name|data-author|aria-label>: <{person}|Photo of {person}|{word}>",
    "<data-user|data-login|author>: {user}",
    "<data-id|data-account|data-order|value>: {id}",
    "<var|const|let> <{word}|name|user|customer> : <{person}|{amount}|{word}|true|{address}|{id}>",
    "<function {word}  {word}|document.getElementById  {word}|return {word}.length|if  {word} ::: null>",
]
_CHOICE, _PLACE = re.compile(r"<([^<>]*)>"), re.compile(r"\{(\w+)\}")
_BRACKETS = str.maketrans("‹›", "<>")


def form(rng: random.Random) -> str:
    """Some fields, as they are typed or as a program writes them."""
    fields = [
        (_chosen(name, rng), kind)
        for name, kind in rng.sample(list(FIELDS.items()), rng.randint(1, 5))
    ]
    if rng.random() < 0.7:
        between, after = rng.choice([": ", ": ", ": ", " ", " - ", ":\n"]), rng.choice("\n\n\n,; ")
        return f"{after} ".join(
            name[0].upper() + name[1:] + between + kind for name, kind in fields
        )
    shape, after = rng.choice(
        [('"{}": "{}"', ", "), ("{}={}", " "), ("{}='{}'", ", "), ("{} : {}", "\n")]
    )
    return after.join(shape.format(name.lower().replace(" ", "_"), kind) for name, kind in fields)


def _chosen(frame: str, rng: random.Random) -> str:
    while _CHOICE.search(frame):
        frame = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), frame)
    return frame


def filled(frame: str, values: Values, rng: random.Random) -> Iterator[Value]:
    for place, part in enumerate(_PLACE.split(_chosen(frame, rng))):
        yield values.make(part) if place % 2 else (part.translate(_BRACKETS), None)
