"""Settings of the agent's own days."""

from typing import Annotated

from msgspec import Meta, field

from agentlife.settings.section import ADDRESS, VARIABLE, Count, Section, about

_HOUR = r"([01]?\d|2[0-4])(:[0-5]\d)?"


class BodySettings(Section, frozen=True):
    """A simulated day of sleep and meals. It only colours the tone."""

    enabled: Annotated[bool, about("Simulate a body.")] = False
    seed: Annotated[int, about("The same seed gives the same days.")] = 0
    # These ranges allow a 24-hour day whatever is chosen.
    least_sleep: Annotated[float, Meta(ge=4, le=8), about("Hours of sleep at least.")] = 6
    most_sleep: Annotated[float, Meta(ge=9, le=10), about("Hours of sleep at most.")] = 10
    most_awake: Annotated[float, Meta(ge=16, le=20), about("Hours awake at most.")] = 16
    least_between_meals: Annotated[float, Meta(ge=2, le=4.5), about("Hours between meals at least.")] = 4
    most_between_meals: Annotated[float, Meta(ge=11, le=16), about("Hours between meals at most.")] = 11


class ReadingSettings(Section, frozen=True):
    """Reading on the web. Subjects are sent to a search service, and pages are fetched."""

    enabled: Annotated[bool, about("Read on the web when quiet, look things up and download books.")] = False
    subjects: Annotated[list[str], about("Subjects to read about, beside the persona's and yours.")] = []
    weights: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=100)]],
        about("How much to read about an interest, by its name: 1 is usual, 2 twice as much, 0 never."),
    ] = field(default_factory=dict)
    rounds_per_day: Annotated[Count, about("Searches for something to read, a day.")] = 3
    pages: Annotated[int, Meta(ge=1, le=3), about("Pages read in one round at most.")] = 2
    browser: Annotated[bool, about("Open script-built pages in a browser. Needs agentlife[browser].")] = False
    contact: Annotated[
        str, Meta(pattern=r"^[ -~]*\Z"), about("An address for the User-Agent header, as Wikipedia asks.")
    ] = ""


class HandsSettings(Section, frozen=True):
    """What the agent can do with its own files, and how often a day."""

    enabled: Annotated[bool, about("Offer these tools, and use them when quiet.")] = True
    room_per_day: Annotated[Count, about("Calls of room_list and room_read a day.")] = 30
    notes_per_day: Annotated[Count, about("Calls of note_write a day.")] = 3
    passages_per_day: Annotated[Count, about("Passages of books a day.")] = 4
    downloads_per_day: Annotated[Count, about("Books downloaded a day.")] = 2
    lookups_per_day: Annotated[Count, about("Calls of lookup and plugin_search, and web probes, a day.")] = 12
    conversations_per_day: Annotated[Count, about("Conversations opened by life_open_detail a day.")] = 3


class NotifySettings(Section, frozen=True):
    """Notifications. The channels also carry reminders that find no open conversation."""

    enabled: Annotated[bool, about("Let the agent notify you of its own accord, though not at night.")] = (
        False
    )
    per_day: Annotated[Count, about("Such notifications a day.")] = 1
    from_interest: Annotated[
        Count, about("Notify of a page read with this interest score; 101 for never.")
    ] = 85
    desktop: Annotated[bool, about("Show them on the desktop.")] = True
    webhook: Annotated[
        str,
        Meta(pattern=rf"^({ADDRESS}|\${VARIABLE})?$"),
        about("An address to post them to. If it holds a token, write $NAME of an environment variable."),
    ] = ""


class InitiativeSettings(Section, frozen=True):
    """Speaking first about a plan, a page, a book or a dream, or to say hello. Never at night."""

    enabled: Annotated[bool, about("Wake the latest conversation, or notify if it is not open.")] = False
    per_day: Annotated[Count, about("Such messages a day.")] = 2
    silence_hours: Annotated[float, Meta(ge=1, le=720), about("Hours since your last message at least.")] = 8
    gap_hours: Annotated[float, Meta(ge=1, le=168), about("Hours between two of them at least.")] = 6
    unanswered: Annotated[Count, about("After this many without an answer, it waits until you speak.")] = 2


class ReminderSettings(Section, frozen=True):
    """Speaking first, at the times in reminders.md."""

    enabled: Annotated[bool, about("Wake the conversation for a reminder, or notify if none is open.")] = (
        False
    )
    per_day: Annotated[Count, about("Reminders a day. Repeats within one day stop at half of it.")] = 60


class LifeSettings(Section, frozen=True):
    """The agent's own days."""

    night: Annotated[
        str, Meta(pattern=rf"^{_HOUR} ?[-–~] ?{_HOUR}$"), about("When it does nothing of its own accord.")
    ] = "23:00-08:00"
    quiet_minutes: Annotated[Count, about("Minutes after your last message until it is quiet.")] = 10
    pastime_hours: Annotated[float, Meta(ge=0.5, le=24), about("Hours between things done when quiet.")] = 3
    holidays: Annotated[str, about("A country whose public holidays it knows of, such as CN or US-CA.")] = ""
    body: BodySettings = BodySettings()
    reading: ReadingSettings = ReadingSettings()
    hands: HandsSettings = HandsSettings()
    notify: NotifySettings = NotifySettings()
    initiative: InitiativeSettings = InitiativeSettings()
    reminders: ReminderSettings = ReminderSettings()
